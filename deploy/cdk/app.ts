// A release bundle's template as a CDK stack. docs/rollout.md has the commands.

import { join } from "node:path";
import { App, Stack, Tags, aws_s3_assets, aws_sam, aws_sqs, cloudformation_include } from "aws-cdk-lib";

const app = new App();
const bundle: string = app.node.getContext("bundle");

// Your own stack, with its queue.
const shop = new Stack(app, "shop");
const deadLetters = new aws_sqs.Queue(shop, "DeadLetters");

const office = new Stack(app, "dead-letter-office");
const template = new cloudformation_include.CfnInclude(office, "Template", {
  templateFile: join(bundle, "template.json"),
});
template.getParameter("CreateQueues").default = "false";
template.getParameter("WatchTagged").default = "true";
Tags.of(deadLetters).add("dlo:watch", "true");

// The template names each function's zip in the bundle, and CDK uploads it.
for (const id of ["ArchiveFunction", "TicketFunction", "ChatFunction"]) {
  const lambda = template.getResource(id) as aws_sam.CfnFunction;
  const code = new aws_s3_assets.Asset(office, `${id}Code`, {
    path: join(bundle, lambda.codeUri as string),
  });
  lambda.codeUri = { bucket: code.s3BucketName, key: code.s3ObjectKey };
}
