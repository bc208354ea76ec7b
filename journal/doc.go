// Package journal is the persistent store that all processes of one user share: runs
// and their transitions, audit records, small key-value tables, and the locks on the
// subjects of runs. It is independent of any flow, and must never be given a secret.
//
// No process keeps the journal open. Each operation acquires the journal lock, opens
// the file, runs one transaction and closes the file. A context limits only the wait
// for the lock: if the lock is free, the operation proceeds. Errors have the code
// STATE_UNAVAILABLE or BUSY, except that a cancelled wait returns the context's error.
//
// # Compatibility
//
// Only these names are stable across releases. The other exported names are for this
// module's own packages, and may change.
//
//   - [New], and the zero value of [Options]
//   - [Journal]: Lock, Commit, Records
//   - [Run]: ID, Flow, Version, Lock, State, Status
//   - [Status]: Active, Parked, Undoing, Done, Failed, Abandoned
//   - [Filter]: Run
//   - [Record]: Seq, Transition
//   - [Transition]: From, Event, To
//
// # Files
//
//	journal.db             the bbolt file
//	journal.db.damaged-*   quarantined corrupt files
//	locks/journal          the journal lock
//	locks/HASH             the lock on a subject
//	locks/HASH.holder      a description of the lock holder, for error messages
//	locks/HASH.signal      rewritten when a topic is signalled
//
// # Keys
//
// SEQ is a record's sequence number in 8 big-endian bytes, and RUN is the SEQ of a
// run's first transition. A value is JSON or empty, followed by a CRC-32 of the key and
// the value. The exception is "format", a decimal number without a checksum in every
// version.
//
//	meta        "format"         FormatVersion
//	            "identity"       a random ID that distinguishes a recreated file
//	            "last"           the newest SEQ
//	            "swept"          the prune cursor, a SEQ
//	records     SEQ              an audit record
//	            SEQ RUN          a transition
//	runs        RUN              the run and the SEQ of its last transition
//	unfinished  RUN              empty
//	ids         hash(ID) RUN     empty
//	aliases     hash(alias) RUN  empty
//	facts       hash(topic)      the topic's generation
//	            "fact" NAME KEY  a row of a Table; a NUL byte follows "fact" and NAME
//
// # Lock order
//
// A subject's lock is acquired before the journal lock. The journal lock is never held
// while a caller's code runs, so callers cannot violate this order. Readers also acquire
// it exclusively, because frequent readers would starve a writer.
//
// # Corruption
//
// A file is corrupt if bbolt rejects it or panics, or if it has a malformed page or a
// wrong checksum. The operation that detects this renames (quarantines) the file and
// continues with an empty journal. Corruption of only the newest meta page is
// indistinguishable from a commit interrupted by a power failure, and loses that commit
// undetected. A file truncated to 0 bytes is treated as new.
//
// A value with a valid checksum and an unknown schema is not corruption. Such a record
// is skipped, such a run cannot be resumed, and reading such a row is an error.
package journal
