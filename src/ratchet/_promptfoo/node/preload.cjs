// Loaded before promptfoo, to keep it on this machine. Providers reach their hosts as usual.
const http = require("node:http");
require("./secrets.cjs");
require("./traces.cjs");
if (process.argv.includes("view")) require("./cells.cjs");

// promptfoo reports that telemetry is off, and its viewer asks for the newest version.
const CALLS_HOME = /^https:\/\/([ar]\.promptfoo\.app|api\.promptfoo\.dev)(\/|$)/;
const fetch = globalThis.fetch;
globalThis.fetch = (resource, ...rest) =>
  CALLS_HOME.test(resource.url ?? String(resource))
    ? Promise.resolve(new Response(null, { status: 204 }))
    : fetch(resource, ...rest);

// The viewer has no login, yet listens on every interface. Its page also loads analytics.
const PAGE_POLICY =
  "connect-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval' blob:";
const listen = http.Server.prototype.listen;
http.Server.prototype.listen = function (port, ...rest) {
  if (typeof port !== "object" && typeof rest[0] !== "string") {
    rest.unshift("127.0.0.1");
    this.prependListener("request", (_, response) =>
      response.setHeader("Content-Security-Policy", PAGE_POLICY),
    );
  }
  return listen.call(this, port, ...rest);
};
