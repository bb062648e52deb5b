package store

// A statement about a few trials must cost the same in a study of any size, so it has to reach
// its rows by the trials' numbers. Planners go by statistics, which SQLite does not keep and which
// Postgres has stale while a study grows, and neither has a syntax for hints. So the SQL uses four
// idioms. None of them changes a result.
//
// study_id + 0 = $2 stands beside a list of trials or keys. A plain study_id = $2 would let the
// planner start from the index by study, and read the whole study to find those few rows.
//
// state || '' = 'pending' stands beside a condition on trial_id, and keeps the planner from the
// index by state in the same way. hash || '' = $2 stands beside one on id, so that the row is found
// by its primary key, and the hash only confirms it.
//
// CROSS JOIN is an inner join whose left table SQLite reads first. That is always the one that
// the statement has few rows of. Postgres takes it for a plain join.
//
// The last is a fence.

// fence ends a subquery that has to run before the query around it. No planner merges a subquery
// that has a limit, and this one is never reached.
const fence = `LIMIT 1000000000`
