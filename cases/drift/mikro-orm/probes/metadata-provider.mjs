import assert from "node:assert/strict";
import "reflect-metadata";
import { EntitySchema, MikroORM } from "@mikro-orm/postgresql";

class Note {}
Reflect.defineMetadata("design:type", Date, Note.prototype, "written");
const properties = { id: { type: "int", primary: true }, written: {} };

export default async function (ctx) {
  const entities = [new EntitySchema({ class: Note, properties })];
  const orm = await MikroORM.init({ clientUrl: ctx.connectionString, entities });
  assert.match(await orm.schema.getCreateSchemaSQL(), /"written" timestamptz/);
  await orm.close();
}
