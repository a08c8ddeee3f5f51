// A real OpenID provider on loopback: node provider.mjs PORT CALLBACK PEOPLE
// PEOPLE is a JSON file of each subject's claims, and is read at each sign-in.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [port, callback, people] = process.argv.slice(2);
const provider = new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "toolpolicy", client_secret: "secret", redirect_uris: [callback] }],
  claims: { openid: ["sub"], email: ["email", "email_verified"], groups: ["groups"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } }, // its own pages load fonts from outside
  renderError: (context, error) => { context.body = error; },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...JSON.parse(readFileSync(people))[sub] }) }),
});

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const query = new URL(request.url, provider.issuer).searchParams;
  if (query.has("cancel")) return provider.interactionFinished(request, response, { error: "access_denied" });
  if (!query.has("who")) {
    response.setHeader("Content-Type", "text/html");
    return response.end('<form><label>Who <input name="who"></label><button>Go on</button><button name="cancel">Cancel</button></form>');
  }
  const accountId = query.get("who");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const serve = provider.callback();
createServer((request, response) => (request.url.startsWith("/interaction/") ? interact : serve)(request, response))
  .listen(Number(port), "127.0.0.1", () => console.log("listening"));
