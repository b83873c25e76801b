// The package.json beside this file hides the root's, so it takes the root's name and points "mlp-retrain" here.
export * from "../dist/index.node.js";
