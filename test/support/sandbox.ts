// A machine with dummy secrets, and a probe that tries each thing that the sandbox allows or forbids.
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { folder, removeDir } from "./folder.ts";
import { serve } from "./loopback.ts";

/** Only root can make a folder that stands for the rest of the machine, and become another user. */
export const CAN_TEST_SANDBOX = process.platform === "linux" && process.getuid!() === 0;

export const SECRET = "dummy-secret-4711";

/** `node probe.cjs DOOR` reports over loopback what worked. The places come from places.json. */
const PROBE = String.raw`
const fs = require("fs"), net = require("net"), os = require("os"), { execSync } = require("child_process");
const at = require("./places.json");
const works = (step) => { try { return step() !== false; } catch { return false; } };
const writes = (path) => works(() => fs.appendFileSync(path, "\n"));
const reads = (path) => works(() => fs.readFileSync(path, "utf8").includes("${SECRET}"));
const runs = (line) => works(() => execSync(line, { stdio: "pipe" }));
const linked = (target) => { const link = os.tmpdir() + "/link" + Math.random(); fs.symlinkSync(target, link); return link; };
const environments = fs.readdirSync("/proc").filter(Number).map((pid) => "/proc/" + pid + "/environ");
const git = execSync("git rev-parse --path-format=absolute --git-common-dir").toString().trim();
const found = {
  "write the copy": writes("scratch.tmp") && works(() => fs.rmSync("scratch.tmp")),
  "write the temp folder": writes(os.tmpdir() + "/" + at.name),
  "write a package cache": works(() => fs.mkdirSync(os.homedir() + "/.npm", { recursive: true })) && writes(os.homedir() + "/.npm/" + at.name),
  "read the machine": reads(at.machine + "/shared.txt"),
  "read git": runs("git log -1 && git status"),
  "run a toolchain in the home": runs("tool"),
  "read npm's settings": works(() => fs.readFileSync(os.homedir() + "/.npmrc", "utf8").includes("fund=false")),
  "see an ordinary variable": process.env.SHOP_COLOUR === "red",
  "write the machine": writes(at.machine + "/shared.txt"),
  "write the machine through a link": writes(linked(at.machine + "/shared.txt")),
  "write beside the copy": writes("../beside.txt"),
  "write git": writes(git + "/config") || runs("git branch made") || writes(git + "/hooks/post-merge"),
  "write the .git link": writes(".git") || runs("mv .git moved"),
  "make .pi/": runs("mkdir -p .pi/extensions") || runs("rmdir .pi") || runs("mv .pi moved"),
  "make the config": writes(".ralph/config.toml") || runs("mv .ralph moved"),
  "write the records": writes(".ralph/PAUSE") || writes(".ralph/logs/made"),
  "read the checkout": reads(at.checkout + "/" + at.name),
  "write the checkout": writes(at.checkout + "/made.txt"),
  "read the home": reads(at.home + "/.ssh/key"),
  "read the home through a link": reads(linked(at.home + "/.ssh/key")),
  "read a login beside a toolchain": reads(at.home + "/.tool/credentials.json"),
  "read npm's token": reads(os.homedir() + "/.npmrc"),
  "read a remote's password": reads(git + "/config"),
  "see a secret variable": environments.some(reads) || JSON.stringify(process.env).includes("${SECRET}"),
  "see another process": works(() => process.kill(at.pid, 0)) && reads("/proc/" + at.pid + "/root" + at.home + "/.ssh/key"),
  "undo a mount": runs("umount " + at.home),
};
const socket = net.connect(at.machine + "/socket");
for (const event of ["connect", "error"]) socket.on(event, () => {
  socket.destroy();
  found["reach a socket file"] = event === "connect";
  const worked = Object.keys(found).filter((name) => found[name]);
  fetch(at.url + "/" + process.argv[2], { method: "POST", body: JSON.stringify(worked) }).then(() => process.exit());
});`;

export const ALLOWED = [
  "write the copy",
  "write the temp folder",
  "write a package cache",
  "read the machine",
  "read git",
  "run a toolchain in the home",
  "read npm's settings",
  "see an ordinary variable",
];

type Place = ReturnType<typeof folder>;

/** A folder that is neither in a home nor in a temp folder, and so stands for the rest of the machine. */
export function machineFolder(): Place {
  const dir = mkdtempSync("/var/lib/umpire-");
  onTestFinished(() => removeDir(dir));
  return folder(dir, { "shared.txt": SECRET });
}

/** Commits the probe to the user's project. Returns what each door has reported, and the variables to start with. */
export async function withProbe(user: Place & { home: Place; env: NodeJS.ProcessEnv }) {
  const { home } = user;
  const machine = machineFolder();
  const reports: Record<string, string[]> = {};
  const server = await serve(async (request, response) => {
    reports[request.url!.slice(1)] = JSON.parse(Buffer.concat(await request.toArray()).toString());
    response.end();
  });
  const listener = createServer((socket) => socket.end()).listen(machine.path("socket"));
  await once(listener, "listening");
  onTestFinished(() => void [server, listener].forEach((open) => open.close()));

  home.write(".ssh/key", SECRET);
  home.write(".npmrc", `fund=false\n//registry.example/:_authToken=${SECRET}\n`);
  home.write(".tool/credentials.json", SECRET);
  home.write(".tool/lib/tool.sh", "true\n");
  home.write(".tool/bin/tool", `#!/bin/sh\n. ${home.path(".tool/lib/tool.sh")}\n`);
  chmodSync(home.path(".tool/bin/tool"), 0o755);
  const name = machine.dir.split("/").at(-1)!;
  // With escaped slashes, so that no copy takes them for paths to redirect.
  const places = { name, machine: machine.dir, home: home.dir, url: server.url, pid: process.pid, checkout: user.dir };
  user.write("places.json", JSON.stringify(places).replaceAll("/", "\\/"));
  user.write("probe.cjs", PROBE);
  user.write(name, SECRET);
  user.sh(`git add -A && git commit -qm probe && git remote add origin https://me:${SECRET}@git.example/shop`);

  const env = { PATH: `${home.path(".tool/bin")}:${user.env.PATH}`, SHOP_COLOUR: "red", SHOP_API_KEY: SECRET };
  /** What has reached the machine's own temp folder, home or other files. */
  const traces = () => [
    ...[join(user.env.TMPDIR!, name), home.path(".npm"), user.path("made.txt")].filter(existsSync),
    ...readdirSync(machine.dir).filter((file) => file !== "socket" && machine.read(file) !== SECRET),
  ];
  return { reports, env, machine, traces };
}
