type: object
additionalProperties: false
required: [book_id, member_id]
properties:
  book_id: { type: string }
  member_id: { type: string }
