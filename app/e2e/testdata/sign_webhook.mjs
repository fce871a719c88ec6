// Signs a body with Stripe's own library and with that of Standard Webhooks, and prints the headers of each as JSON.
// The arguments are the folder of npm's packages, the secret and the body.
import { createRequire } from "node:module";

const [folder, secret, payload] = process.argv.slice(2);
const require = createRequire(folder);
const { webhooks } = require("stripe");
const { Webhook } = require("standardwebhooks");

const timestamp = Math.floor(Date.now() / 1000);
const signature = new Webhook(secret).sign("msg_1", new Date(timestamp * 1000), payload);
const headers = {
  stripe: ["Stripe-Signature", webhooks.generateTestHeaderString({ payload, secret, timestamp })],
  standard: ["webhook-id", "msg_1", "webhook-timestamp", String(timestamp), "webhook-signature", signature],
};
process.stdout.write(JSON.stringify(headers));
