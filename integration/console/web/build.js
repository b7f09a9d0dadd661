// Builds ../assets, which is committed so that the server builds without Node.
// With --check it writes nothing, and fails if what is there differs.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "console" },
    { in: "src/styles/all.css", out: "console" },
  ],
  outdir: "../assets",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox124", "safari17.5"],
  supported: { "template-literal": false }, // keeps the bundle on one line
  legalComments: "none",
  banner: { js: "// Built from integration/console/web. The libraries' licences are in licenses.txt." },
  metafile: true,
  write: false,
});

const bundled = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const licenses = [...bundled].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `== ${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
});

for (const { path, text } of [...outputFiles, { path: "../assets/licenses.txt", text: licenses.join("\n") }]) {
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`${path} is not what the source builds; run npm run build`);
    process.exitCode = 1;
  }
}
