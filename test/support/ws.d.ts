// As much of the package as the tests use.
declare module "ws" {
  import type { EventEmitter } from "node:events";
  import type { Server } from "node:http";

  export class WebSocketServer {
    constructor(options: { server: Server; verifyClient(): boolean });
    on(event: "connection", listener: (socket: EventEmitter & { send(text: string): void }) => void): this;
  }
}
