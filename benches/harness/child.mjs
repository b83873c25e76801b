// Calls one function of one module for hosts.mjs, in a process of its own.
const [module, name, args] = JSON.parse(process.argv[2]);
const result = await (await import(module))[name](...args);
process.send({ result }, () => process.exit());
