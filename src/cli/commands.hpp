#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>

#include "cli/session.hpp"
#include "verify/verify.hpp"

namespace pawl {

/// What a command does once its flags are parsed. Returns the exit code.
using Action = std::function<int()>;

// Each declares one command's flags on `command`.
Action define_init(CLI::App& command, Session& session);
Action define_scan(CLI::App& command, Session& session);
Action define_save(CLI::App& command, Session& session);
Action define_adopt(CLI::App& command, Session& session);
Action define_list(CLI::App& command, Session& session);
Action define_show(CLI::App& command, Session& session);
Action define_check(CLI::App& command, Session& session);
Action define_plan(CLI::App& command, Session& session);
Action define_verify(CLI::App& command, Session& session);
Action define_prove(CLI::App& command, Session& session);
Action define_affected(CLI::App& command, Session& session);
Action define_bisect(CLI::App& command, Session& session);
Action define_rebind(CLI::App& command, Session& session);
Action define_retire(CLI::App& command, Session& session);
Action define_audit(CLI::App& command, Session& session);
Action define_report(CLI::App& command, Session& session);
Action define_doctor(CLI::App& command, Session& session);
Action define_reindex(CLI::App& command, Session& session);

// Flags that several commands share.

/// A flag that may be repeated, with one value each time.
CLI::Option* add_repeated(CLI::App& command, const std::string& name, Strings& values, const std::string& type,
                          const std::string& help);
/// What `adopt --since` and `scan --since` share.
struct RangeFlags {
  std::string grep;
  std::string html;
};

void add_range_flags(CLI::App& command, CLI::Option* since, RangeFlags& flags);
/// Writes the page that --html asks for, if it does.
void write_range_page(Session& session, const RangeFlags& flags, const Findings& result);
void add_ci_outputs(CLI::App& command, Session& session);
void add_check_options(CLI::App& command, CheckOptions& options);
void add_suite_options(CLI::App& command, VerifyOptions& options);

/// A man page, or a completion script for bash or zsh, from the declared flags.
std::string describe_commands(const CLI::App& app, const std::string& format);

}  // namespace pawl
