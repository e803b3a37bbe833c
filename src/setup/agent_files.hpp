#pragma once

#include "setup/init.hpp"

namespace pawl {

/// Writes a section of AGENTS.md, a skill, and a stop hook for Claude Code. What the user has there stays.
/// Throws, with nothing written, if the settings cannot be read.
void write_agent_files(const fs::path& root, Initialized& result);

}  // namespace pawl
