// Runs in Playwright's driver before its own code, and amends the HTTP client behind `context.request`, which has no
// option for any of this. It also limits the replies of tabs, and hands the browser's pipe to devtools_pipe.py. It uses
// only Node's public interfaces and the DevTools protocol.
"use strict";

const childProcess = require("node:child_process");
const net = require("node:net");
const { Readable } = require("node:stream");
const tls = require("node:tls");
const { promisify } = require("node:util");
const zlib = require("node:zlib");

const LIMIT = Number(process.env.BC_DRIVER_MAX_BODY);
const TOO_LARGE = "ERR_BUFFER_TOO_LARGE"; // zlib's own code for it.
const SIZE_EVENT = /^{"method":"Network\.(responseReceived|dataReceived|loadingFinished|loadingFailed)"/;
const NEVER_READ = new Set(["Media", "Image", "EventSource"]); // Kinds of reply that may be of any size.
const STALE = "ERR_STALE_CONNECTION";
const IDLE_MS = 4000; // Many servers close an idle connection after five seconds.
const MOST_AGENTS = 256;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

// Like browsers, we accept a packed body that lacks its end mark.
const ZLIB = { maxOutputLength: LIMIT, finishFlush: zlib.constants.Z_SYNC_FLUSH };
const BROTLI = { maxOutputLength: LIMIT, finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH };
const gunzip = (body) => promisify(zlib.gunzip)(body, ZLIB);
const DECODERS = new Map([
  ["gzip", gunzip],
  ["x-gzip", gunzip],
  // Some servers leave out the zlib header, whose first four bits say 8.
  ["deflate", (body) => promisify((body[0] & 15) === 8 ? zlib.inflate : zlib.inflateRaw)(body, ZLIB)],
  ["br", (body) => promisify(zlib.brotliDecompress)(body, BROTLI)],
  ["zstd", (body) => promisify(zlib.zstdDecompress)(body, { maxOutputLength: LIMIT })],
]);

/** Yields the unpacked body, and holds no more than the limit of it, packed or unpacked. */
async function* readBody(response) {
  const chunks = [];
  let size = 0;
  for await (const chunk of response) {
    if ((size += chunk.length) > LIMIT) throw new Error(TOO_LARGE);
    chunks.push(chunk);
  }
  let body = Buffer.concat(chunks);
  const codings = (response.headers["content-encoding"] ?? "").toLowerCase().match(/[\w-]+/g) ?? [];
  for (const coding of codings.reverse()) {
    if (!body.length || !DECODERS.has(coding)) continue;
    try {
      body = await DECODERS.get(coding)(body);
    } catch (error) {
      throw new Error(error.code === TOO_LARGE ? TOO_LARGE : `the ${coding} reply cannot be unpacked: ${error.message}`);
    }
  }
  yield body;
}

/** The response as Playwright gets it: already unpacked, and with no body if it is a redirect. */
function amended(response) {
  const { statusCode, statusMessage, httpVersion, rawHeaders, url } = response;
  const { "content-encoding": _, ...headers } = response.headers;
  const isRedirect = REDIRECTS.has(statusCode) && "location" in headers;
  if (isRedirect) response.destroy();
  const body = Readable.from(isRedirect ? [] : readBody(response));
  return Object.assign(body, { statusCode, statusMessage, httpVersion, rawHeaders, url, headers });
}

/** Connects to Python. From its first byte on, what the browser says goes there, and no longer to Playwright. */
function handOver(browser, port, secret) {
  const [, , , commands, messages] = browser.stdio;
  const socket = net.connect({ host: "127.0.0.1", port: Number(port), noDelay: true });
  socket.on("error", () => socket.destroy());
  socket.write(secret);
  messages.on("close", () => socket.destroy());
  socket.once("data", () => {
    messages.removeAllListeners("data");
    messages.pipe(socket);
    socket.on("close", () => messages.resume()); // A pipe that nobody reads would never be seen to close.
  });
  socket.pipe(commands, { end: false });
}

/** Tells a tab, by a message on its console, when one of its replies has unpacked to more than the limit.
 *
 * The browser reports the sizes to Playwright, which drops them. Asking for them again would double every network event.
 */
function watchSizes(pipe) {
  const sizes = new Map(); // By session and request.
  const emit = pipe.emit.bind(pipe);
  let parts = [];

  function pass(message) {
    emit("data", message);
    if (!SIZE_EVENT.test(message.toString("latin1", 0, 50))) return;
    const { method, params, sessionId } = JSON.parse(message.toString("utf8", 0, message.length - 1));
    const key = `${sessionId} ${params.requestId}`;
    if (method === "Network.responseReceived") {
      if (NEVER_READ.has(params.type)) sizes.set(key, -Infinity);
    } else if (method !== "Network.dataReceived") {
      sizes.delete(key);
    } else if (sizes.set(key, (sizes.get(key) ?? 0) + params.dataLength).get(key) > LIMIT) {
      sizes.set(key, -Infinity);
      const entry = { source: "other", level: "error", text: TOO_LARGE, timestamp: Date.now() };
      emit("data", Buffer.from(`${JSON.stringify({ method: "Log.entryAdded", params: { entry }, sessionId })}\0`));
    }
  }

  pipe.emit = (name, ...given) => {
    if (name !== "data") return emit(name, ...given);
    let [chunk] = given;
    for (let end; (end = chunk.indexOf(0) + 1); chunk = chunk.subarray(end)) {
      const message = parts.length ? Buffer.concat([...parts, chunk.subarray(0, end)]) : chunk.subarray(0, end);
      parts = [];
      pass(message);
    }
    if (chunk.length) parts.push(chunk);
    return true;
  };
}

const agents = new Map(); // By gateway.

/** Returns the agent that keeps a gateway's connections open. Playwright makes a new one for each request. */
function lastingAgent(agent) {
  const key = JSON.stringify(agent.proxy);
  if (!agents.has(key)) {
    agent.keepAlive = agent.options.keepAlive = true;
    agent.options.timeout = IDLE_MS;
    agents.set(key, agent);
    if (agents.size > MOST_AGENTS) agents.delete(agents.keys().next().value);
  }
  return agents.get(key);
}

/** Marks the error of a kept connection that turns out to be closed, so that session.py asks again on a new one. */
function markIfStale(request, agent) {
  request.once("error", (error) => {
    if (!request.reusedSocket || request.res || !["ECONNRESET", "EPIPE"].includes(error.code)) return;
    error.message += ` (${STALE})`;
    for (const socket of Object.values(agent.freeSockets).flat()) socket.destroy();
  });
  return request;
}

// A program that is started while the driver starts inherits its NODE_OPTIONS, and must be left as it is.
const isDriver = process.argv.includes("run-driver");

if (isDriver) {
  const { spawn } = childProcess;
  childProcess.spawn = (...given) => {
    const [command, words, options] = given;
    const { BC_DEVTOOLS_PIPE: request, ...env } = options?.env ?? {};
    if (!request) {
      const child = spawn(...given);
      if (child.pid && words?.includes?.("--remote-debugging-pipe")) watchSizes(child.stdio[4]);
      return child;
    }
    const browser = spawn(command, words, { ...options, env });
    if (browser.pid) handOver(browser, ...request.split(" "));
    return browser;
  };
}

for (const client of isDriver ? [require("node:http"), require("node:https")] : []) {
  const send = client.request;
  client.request = (...given) => {
    const [url, options, onResponse] = given;
    if (!(url instanceof URL && typeof onResponse === "function")) return send(...given);
    // Through a proxy, Node would check the certificate of an IP address against the proxy's address.
    const checkServerIdentity = (_, certificate) => tls.checkServerIdentity(url.hostname.replace(/[[\]]/g, ""), certificate);
    // Only a request that may be sent twice can risk a connection that the site is just closing.
    const agent = options.agent?.proxy && options.method === "GET" ? lastingAgent(options.agent) : options.agent;
    const request = send(url, { ...options, agent, checkServerIdentity }, (response) => onResponse(amended(response)));
    return markIfStale(request, agent);
  };
}
