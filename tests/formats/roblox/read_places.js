// Prints the objects of XML places as rbx-dom reads them, and fails on anything that Roblox lacks.
const fs = require("fs");
const { readXml, reflection } = require("rbx-dom");

const classes = new Set(reflection.classNames());

function tree(dom, referent) {
  const { className, name, properties, children } = dom.instance(referent);
  if (!classes.has(className)) throw new Error(`Roblox has no class ${className}`);
  return { className, name, properties, children: children.map((child) => tree(dom, child)) };
}

const places = process.argv.slice(2).map((path) => {
  const dom = readXml(fs.readFileSync(path), { propertyBehavior: "errorOnUnknown" });
  return tree(dom, dom.rootRef);
});
console.log(JSON.stringify(places));
