#include "cli/commands.hpp"
#include "verify/verify_one.hpp"

namespace pawl {

Action define_verify(CLI::App& command, Session& session) {
  struct Flags {
    std::string id;
    bool ci = false;
    bool allowed = false;
    VerifyOptions options;
  };
  const auto flags = std::make_shared<Flags>();
  add_suite_options(command, flags->options);
  command.add_flag("--record-coverage", flags->options.record_coverage,
                   "Cache what each test executes, for --changed-since");
  command.add_flag("--fail-fast", flags->options.fail_fast, "Stop at the first failure");
  // Newer versions of CLI11 list the global options with the command's own.
  const std::vector<CLI::Option*> global = command.get_parent()->get_options();
  const std::vector<CLI::Option*> suite_options = command.get_options(
      [&](CLI::Option* one) { return one != command.get_help_ptr() && std::ranges::count(global, one) == 0; });
  auto* ci = command.add_flag("--ci", flags->ci,
                              "Check every regression, then run the intact ones; writes nothing in the checkout");
  for (CLI::Option* option : suite_options) option->needs(ci);
  command.add_option("ID", flags->id, "Run this one finding and its stored original inputs")->excludes(ci);
  command.add_flag("--allow-unsafe-artifacts", flags->allowed, "Agree to run the stored inputs of that one finding");
  add_ci_outputs(command, session);
  return [flags, &session] {
    if (flags->ci) return session.show(verify_all(session.services(), flags->options));
    if (flags->id.empty())
      throw Error("verify needs a finding's ID, or --ci", "`pawl verify --ci` runs every regression");
    if (!flags->allowed) {
      throw Error(
          "nothing was run: this runs inputs from .pawl/, which were chosen because they make your code misbehave, "
          "and which no review has seen; pawl is no sandbox",
          "add --allow-unsafe-artifacts to agree, or run the committed tests with `pawl verify --ci`");
    }
    return session.show(verify_one(session.services(), flags->id));
  };
}

}  // namespace pawl
