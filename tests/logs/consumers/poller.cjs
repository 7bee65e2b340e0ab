// sqs-consumer, with a client that receives each batch from a line of input.
const readline = require("node:readline");
const { Consumer } = require("sqs-consumer");
const { fulfil } = require("./orders.cjs");

const lines = readline.createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const sqs = {
  async send({ input }) {
    if (!input.MaxNumberOfMessages) return {};
    console.log("READY");
    const { Records } = JSON.parse((await lines.next()).value);
    return { Messages: Records.map((it) => ({ MessageId: it.messageId, Body: it.body })) };
  },
};
const consumer = Consumer.create({
  queueUrl: "orders",
  batchSize: 10,
  sqs,
  async handleMessage(message) {
    console.log("received", message.MessageId);
    await fulfil(message.Body);
    return message;
  },
});
consumer.on("processing_error", (error) => console.error(error));
consumer.start();
