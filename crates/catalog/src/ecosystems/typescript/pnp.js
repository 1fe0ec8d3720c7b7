// Runs a program of a project that Yarn has installed with Plug'n'Play, as `yarn run` would.
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");

function run(name, program) {
  const map = process.env.LSP_WARDEN_PNP;
  const api = require(map);
  api.setup();
  const loader = path.join(path.dirname(map), ".pnp.loader.mjs");
  const workspaces = api.getDependencyTreeRoots().map((it) => api.getPackageInformation(it).packageLocation);
  const resolve = api.resolveToUnqualified;
  const installedFor = (user) => {
    try {
      return resolve(name, user);
    } catch {
      return null;
    }
  };
  const folder = [process.cwd() + path.sep, ...workspaces].map(installedFor).find(Boolean);
  if (!folder) throw new Error(`No workspace depends on ${name}. Run \`yarn install\`.`);

  // A workspace with peer dependencies has a second path for each user, under which neither its
  // unsaved text nor its references would be seen.
  api.resolveToUnqualified = (...query) => {
    const found = resolve(...query);
    const real = found && api.resolveVirtual(found);
    return real && !real.includes("node_modules") ? real : found;
  };

  const { bin, type } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  process.argv[1] = path.join(folder, bin[program] ?? bin);
  if (name !== "typescript" && fs.existsSync(loader)) require("module").register(pathToFileURL(loader));
  return type === "module" ? import(pathToFileURL(process.argv[1])) : require(process.argv[1]);
}
