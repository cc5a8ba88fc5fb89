function membersIn(database, city) {
  return database.prepare(`SELECT name FROM members WHERE city = '${city}'`).all();
}

module.exports = { membersIn };
