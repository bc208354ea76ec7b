// server-everything and the conformance suite listen on every interface and have
// no option to do otherwise. Preloading this moves each of their servers to a free
// loopback port, and prints its origin.
import { Server } from "node:http";
import net from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (...args) {
  // Given a host, listen binds only later, and the suite reads the port at once.
  const socket = net._createServerHandle("127.0.0.1", 0, 4);
  listen.call(this, socket, args.find((arg) => typeof arg === "function"));
  console.log(`listening at http://127.0.0.1:${this.address().port}`);
  return this;
};
