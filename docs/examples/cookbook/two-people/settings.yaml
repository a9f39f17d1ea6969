tools:
  shop: {refund: [writes, sends]}
people:
  ana@example.com: {roles: [finance]}
  bo@example.com: {roles: [finance]}
