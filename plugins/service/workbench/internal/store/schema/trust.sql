-- The runtimes' settings in a folder that an account has agreed to.
CREATE TABLE trusted_settings (
	owner  INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	digest TEXT NOT NULL,
	PRIMARY KEY (owner, digest)
) STRICT;
