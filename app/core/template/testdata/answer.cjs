// Writes what the real Nunjucks makes of each line in templates.txt, where ⏎ stands for a line break.

const { readFileSync, writeFileSync } = require("node:fs");
const nunjucks = require("nunjucks");

/** @param {string} name */
const testdata = (name) => `${__dirname}/${name}`;

const environment = new nunjucks.Environment([], { autoescape: false });
const answers = readFileSync(testdata("templates.txt"), "utf8")
  .trimEnd()
  .split("\n")
  .map((line) =>
    environment.renderString(line.replaceAll("⏎", "\n"), JSON.parse(readFileSync(testdata("data.json"), "utf8"))),
  );

writeFileSync(testdata("answers.json"), `${JSON.stringify(answers, null, 1)}\n`);
