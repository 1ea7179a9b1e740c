// Stands in for the platform that runs an example.
//
//   node host.ts ai/waiting.ts chat ID           a customer asks for a refund
//   node host.ts ai/serverless.ts listen PORT    the example gets the gateway's webhooks

import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

interface Example {
  chat(id: string, prompt: string): Promise<void>;
  POST(request: Request): Promise<Response>;
}

const [file, command, argument] = process.argv.slice(2);
const example = (await import(pathToFileURL(file).href)) as Example;

async function statusOf(incoming: IncomingMessage): Promise<number> {
  try {
    const headers = incoming.headers as Record<string, string>;
    const body = await buffer(incoming);
    return (await example.POST(new Request("http://localhost", { method: "POST", headers, body }))).status;
  } catch (error) {
    console.error(error);
    return 500; // the gateway sends it again
  }
}

if (command === "chat") {
  await example.chat(argument, "Please refund order A-17.");
} else {
  const server = createServer((incoming, response) => {
    void statusOf(incoming).then((status) => response.writeHead(status).end());
  });
  server.listen(Number(argument), "127.0.0.1", () => {
    console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
}
