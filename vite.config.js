export default {
  // Relative paths, so that the site works from any folder of a static host.
  base: "./",
  publicDir: "www/public",
  build: { outDir: "site", target: "es2022", chunkSizeWarningLimit: 1500 },
  worker: { format: "es" },
  optimizeDeps: { entries: ["index.html"] },
  server: { watch: { ignored: ["**/target/**"] } },
};
