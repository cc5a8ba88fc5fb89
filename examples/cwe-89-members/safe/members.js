function membersIn(database, city) {
  return database.prepare(`SELECT name FROM members WHERE city = ?`).all(city);
}

module.exports = { membersIn };
