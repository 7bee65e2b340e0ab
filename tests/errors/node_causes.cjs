// Ways for Node code to fail. Reads `[cause, order]` a line, and answers with the error as JSON.

const fs = require("node:fs");
const readline = require("node:readline");
const util = require("node:util");
const Ajv = require("ajv");
const axios = require("axios").create({ proxy: false });
const { z } = require("zod");

const [server, closedPort] = process.argv.slice(2);

function checkWithAjv(order, schema) {
  const ajv = new Ajv({ strict: false });
  if (!ajv.validate(schema, order)) throw new Error(ajv.errorsText());
}

const causes = {
  "node-undefined-city": (order) => order.address.city,
  "node-undefined-length": (order) => order.items.length,
  "node-not-a-function": (order) => order.total.trim(),
  "node-json": (order) => JSON.parse(order.customer.name),
  "node-bigint": (order) => BigInt(order.customer.name),
  "node-date": (order) => new Date(order.note).toISOString(),
  "node-no-file": (order) => fs.readFileSync(`labels/${order.customer.login}.zpl`),
  "node-inspect": (order) => {
    throw new Error(util.format("cannot route", order));
  },
  "zod-no-sku": (order) => z.object({ sku: z.string() }).parse(order),
  "zod-no-email": (order) => z.object({ email: z.string() }).parse(order),
  "zod-enum": (order) => z.object({ note: z.enum(["a", "b"]) }).parse(order),
  "ajv-no-sku": (order) => checkWithAjv(order, { required: ["sku"] }),
  "ajv-type": (order) => checkWithAjv(order, { properties: { total: { type: "string" } } }),
  "axios-404": (order) => axios.get(`${server}/status/404/${order.id}`),
  "axios-502": (order) => axios.get(`${server}/status/502/${order.id}`),
  "axios-refused": (order) => axios.get(`http://127.0.0.1:${closedPort}/${order.id}`),
  "axios-hung-up": (order) => axios.get(`${server}/drop/${order.id}`),
};

async function main() {
  console.log(JSON.stringify(Object.keys(causes)));
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [cause, order] = JSON.parse(line);
    try {
      await causes[cause](order);
      console.log("null");
    } catch (error) {
      console.log(JSON.stringify(`${error.name}: ${error.message}`));
    }
  }
}

main();
