// Replaces the entries of a table, in two isolates.
const { Worker, isMainThread } = require("worker_threads");

if (isMainThread) new Worker(__filename, { argv: process.argv.slice(2) });
const table = new Array(100000);
for (let i = 0; i < process.argv[2] * 100000; i++) table[(i * 7919) % table.length] = [i, {}];
