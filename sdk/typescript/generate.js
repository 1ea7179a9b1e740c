// Turns the OpenAPI document on stdin into src/wire.ts on stdout.

import { stdin, stdout } from "node:process";
import { json } from "node:stream/consumers";
import generate, { astToString } from "openapi-typescript";

// The schemas that the SDK sends or reads. Those that they refer to come with them.
const roots = `NewRequest Request Watch Changed Claim Claimed Outcome Reported NewNotification Notification
  NewTask Task NewUpdate Finish Mailbox Acknowledgement WebhookMessage Problem`;

const { openapi, info, components } = await json(stdin);
const names = new Set(roots.split(/\s+/));
for (const name of names) {
  for (const [, referred] of JSON.stringify(components.schemas[name]).matchAll(/"#\/components\/schemas\/(\w+)"/g)) {
    names.add(referred);
  }
}
const schemas = Object.fromEntries([...names].sort().map((name) => [name, components.schemas[name]]));
const options = { rootTypes: true, rootTypesNoSchemaPrefix: true, defaultNonNullable: false };
const types = astToString(await generate({ openapi, info, components: { schemas } }, options));
stdout.write(`// The API's types, generated from its OpenAPI document. Do not edit; renew them with:
//
//   go test ./test/sdk -run TestTypeScriptWireTypes -typescript-types

${types}`);
