#pragma once

namespace pawl {

/// Runs one command line and returns the exit code.
int run_command_line(int argc, char** argv);

}  // namespace pawl
