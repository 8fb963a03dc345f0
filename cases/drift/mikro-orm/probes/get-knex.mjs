import assert from "node:assert/strict";
import { EntitySchema, MikroORM } from "@mikro-orm/postgresql";

const Note = new EntitySchema({ name: "Note", properties: { id: { type: "int", primary: true } } });

export default async function (ctx) {
  const orm = await MikroORM.init({ clientUrl: ctx.connectionString, entities: [Note] });
  const { rows } = await orm.em.getKnex().raw("SELECT 2 + 3 AS sum");
  assert.deepEqual(rows, [{ sum: 5 }]);
  await orm.close();
}
