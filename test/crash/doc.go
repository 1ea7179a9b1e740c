// Package crash holds one test, which checks the promises in docs/security.md.
//
// It drives real gateway processes with agents and people while it breaks them, their
// database and the chat platforms. It never opens the database: it judges by what an
// agent or a person could see, and asserts nothing about how long anything takes.
package crash
