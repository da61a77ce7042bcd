UNWIND range(0, 11) AS i
CREATE (person:Member {nhs: i, age: 20 + i, tags: ['x', ['y', 'z'][i % 2]]})-[:OWNS]->(:Phone {name: 'phone ' + i, year: 2010 + i})
WITH collect(person) AS people
UNWIND range(0, 11) AS i
WITH people[i] AS person, people[(i + 1) % 12] AS friend
CREATE (person)-[:KNOWS]->(friend)
