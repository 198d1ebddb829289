#!/usr/bin/env node
// The command's path in 0.1.0, which scripts and links may still name.
import "./ralph.cjs";
