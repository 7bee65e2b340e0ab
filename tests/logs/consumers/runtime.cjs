// Lambda handlers, run by the real runtime. Only its C++ HTTP client is replaced.
const Module = require("node:module");
const { fulfil } = require("./orders.cjs");

const api = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation`;
let answered;
const answer = (id, body) => (answered = fetch(`${api}/${id}/response`, { method: "POST", body }));
const client = {
  async next() {
    await answered;
    const response = await fetch(`${api}/next`);
    return { bodyJson: await response.text(), headers: Object.fromEntries(response.headers) };
  },
  done: answer,
  error: answer,
};
const load = Module._load;
Module._load = (name, ...rest) => (name.endsWith("rapid-client.node") ? client : load(name, ...rest));

const handlers = {
  throws: () => async (event) => {
    for (const record of event.Records) {
      console.log("Processing message", record.messageId);
      await fulfil(record.body);
    }
  },
  together: () => (event) =>
    Promise.all(
      event.Records.map(async (record) => {
        console.log("Processing message", record.messageId);
        await fulfil(record.body);
      }),
    ),
  // It logs the error first, and only then says which message that was.
  catches: () => async (event) => {
    for (const record of event.Records) {
      await fulfil(record.body).catch((error) => {
        console.error(error);
        console.warn("Reporting failure for", record.messageId);
      });
    }
  },
  processor() {
    const batch = require("@aws-lambda-powertools/batch");
    const processor = new batch.BatchProcessor(batch.EventType.SQS);
    return (event) => batch.processPartialResponse(event, (it) => fulfil(it.body), processor);
  },
  logger() {
    const logger = new (require("@aws-lambda-powertools/logger").Logger)();
    return async (event, context) => {
      logger.addContext(context);
      for (const { messageId, body } of event.Records) {
        logger.info("Fulfilling the order", { messageId });
        await fulfil(body).catch((cause) => {
          logger.error("Failed", { messageId, error: new Error("not fulfilled", { cause }) });
        });
      }
    };
  },
  async middy() {
    const { default: middy } = await installed("@middy/core/index.js");
    const { default: partial } = await installed("@middy/sqs-partial-batch-failure/index.js");
    const handler = (event) => Promise.allSettled(event.Records.map((it) => fulfil(it.body)));
    return middy(handler).use(partial());
  },
};

const installed = (path) => import(`${process.env.NODE_PATH}/${path}`);
installed("aws-lambda-ric/dist/index.mjs").then(({ run }) => {
  // As on Lambda, the runtime takes over the console before any library is loaded.
  run(async (event, context) => (await handler)(event, context));
  const handler = handlers[process.argv[2]]();
});
