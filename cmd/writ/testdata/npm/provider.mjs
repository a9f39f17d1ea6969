// An OpenID Connect provider for the console's tests. It prints its URL, and then reads the console's from a line of
// stdin. Any password signs in the address that was typed, which is verified unless it begins with "unverified".

import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

console.info = () => {}; // its notices about defaults
const server = createServer().listen(0, "127.0.0.2"); // another site than the console's
await once(server, "listening");
const issuer = `http://127.0.0.2:${server.address().port}`;
console.log(issuer);

const [line] = await once(process.stdin, "data");
const provider = new Provider(issuer, {
  clients: [
    { client_id: "writ", client_secret: "the-client-secret", redirect_uris: [`${String(line).trim()}/signin/callback`] },
  ],
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"] },
  findAccount: (_, id) => ({
    accountId: id,
    claims: () => ({ sub: id, email: id, email_verified: !id.startsWith("unverified") }),
  }),
});
server.on("request", provider.callback());
console.log("ready");
