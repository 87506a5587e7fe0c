// Saves an XML place in the binary encoding: to_binary.js IN OUT COMPRESSION
const fs = require("fs");
const { readXml } = require("rbx-dom");

const [source, target, compression] = process.argv.slice(2);
fs.writeFileSync(target, readXml(fs.readFileSync(source)).toBinary({ compression }));
console.log("null");
