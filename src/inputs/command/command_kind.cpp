#include "inputs/command/command_kind.hpp"

#include <fmt/format.h>

#include <set>

#include "base/json.hpp"
#include "inputs/command/command_subject.hpp"
#include "inputs/command/small_programs.hpp"

namespace pawl {
namespace {

class CommandKind : public TargetKind {
 public:
  std::unique_ptr<Subject> open(const Workspace& tree, const TargetConfig& target) override {
    return make_command_subject(tree, target);
  }

  [[nodiscard]] std::map<std::string, std::string> bound_settings(const TargetConfig& target,
                                                                  const TestSpec& /*regression*/) const override {
    const std::set<int> codes(target.ok_exit.begin(), target.ok_exit.end());
    return {{"argv", compact_json(target.argv)}, {"env", compact_json(target.env)}, {"ok_exit", compact_json(codes)}};
  }

  /// Only a person can say which exit codes of a program are failures, so none is added unasked.
  std::vector<TargetConfig> detect(const Workspace& tree, Strings& notes) const override {
    append(notes, offer_small_programs(tree));
    return {};
  }

  [[nodiscard]] bool needs_corpus() const override { return true; }

  [[nodiscard]] std::string how_to_accept(const TestSpec& regression, const Signature& failure) const override {
    if (failure.kind != FailureKind::exit) return "";
    return fmt::format("list that under \"ok_exit\" and run `pawl rebind {}`", regression.target);
  }

  [[nodiscard]] Strings remarks(const std::vector<Finding>& findings, bool /*from_search*/) const override {
    const auto needs_no_input = [](const Finding& one) {
      return one.status == Status::supported && one.signature.kind == FailureKind::exit && one.witness.empty();
    };
    if (std::ranges::none_of(findings, needs_no_input)) return {};
    return {R"(it fails on empty input too; check "ok_exit", and that "argv" has {input} if it reads a file)"};
  }
};

}  // namespace

std::unique_ptr<TargetKind> make_command_kind() { return std::make_unique<CommandKind>(); }

}  // namespace pawl
