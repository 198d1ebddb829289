import { join } from "node:path";
import type { Static } from "typebox";
import * as Type from "typebox";
import { Refusal, orRefuse } from "../core/input/refusal.ts";
import { schemaFaults } from "../core/input/schema-faults.ts";
import type { QaSettings } from "../core/journal/settings.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import { Words } from "../core/project/ui-fields.ts";
import { type UiSpec, parseUiSpec } from "../core/project/ui-spec.ts";
import { readJson } from "../system/json.ts";

const Switch = Type.Optional(Type.Boolean());
const Globs = Type.Union([Words, Type.Array(Words)]);

const QaConfig = Type.Object({
  layers: Type.Optional(Type.Object({ test_existence: Switch, test_execution: Switch, visual_semantic: Switch })),
  test_directory: Type.Optional(Type.String()),
  test_patterns: Type.Optional(
    Type.Union([Globs, Type.Record(Type.String(), Globs)], {
      description: "a list of globs, or such a list for each tag",
    }),
  ),
  test_commands: Type.Optional(Type.Record(Type.String(), Type.String())),
});
export type QaConfig = Static<typeof QaConfig>;

const read = (project: string, file: string) => orRefuse(() => readJson(join(project, file), file));

/** Empty when there is no such file. Throws a Refusal for a broken one. */
export function readQaConfig(project: string): QaConfig {
  const json = read(project, AGENT_FILES.qaConfig) ?? {};
  const faults = schemaFaults(QaConfig, json);
  if (faults.length > 0) throw new Refusal(faults.map((fault) => `${AGENT_FILES.qaConfig}: ${fault}`).join("\n"));
  return json as QaConfig;
}

/** Throws a Refusal for a broken file. */
export function readUiSpec(project: string): UiSpec | undefined {
  const json = read(project, AGENT_FILES.uiSpec);
  return json === undefined ? undefined : parseUiSpec(json);
}

/** The config beats the UI spec. An address in the config with no `start` beside it means that the user runs the app. */
export const startCommand = ({ start, url }: QaSettings, spec?: UiSpec) =>
  start ?? (url ? undefined : spec?.app?.start);
