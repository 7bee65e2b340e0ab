// The work that the Node consumers do. It fails for three of the products.
const net = require("node:net");
const { setTimeout: sleep } = require("node:timers/promises");

// A port that was ours a moment ago, so that a connection to it is refused.
const closedPort = new Promise((resolve) => {
  const server = net.createServer().listen(0, "127.0.0.1", () => {
    const { port } = server.address();
    server.close(() => resolve(port));
  });
});

exports.fulfil = async (body) => {
  const order = JSON.parse(body);
  await sleep(10);
  if (order.sku === "anvil") return order.customer.address;
  if (order.sku === "bolt") return JSON.parse("<html>Bad Gateway</html>");
  if (order.sku === "chain") {
    const port = await closedPort;
    await new Promise((_, reject) => net.connect(port, "127.0.0.1").on("error", reject));
  }
};
