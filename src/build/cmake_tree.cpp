#include "build/cmake_tree.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>
#include <fstream>
#include <mutex>
#include <set>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "base/templates.hpp"
#include "build/build_stamp.hpp"
#include "build/cmake_harness.hpp"
#include "build/harness.hpp"
#include "build/support.hpp"
#include "syntax/cpp_names.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

using Role = ProgramSpec::Role;

std::string_view name_of(Role role) {
  return std::array{"probe", "fuzz", "tests", "adopted", "served", "program", "suite"}.at(
      static_cast<std::size_t>(role));
}

std::string name_of(const ProgramSpec& spec) {
  if (spec.role == Role::suite) return "pawl_suite";
  return cmake_name(spec.is_projects_own() ? spec.test_files.front() : spec.target.name, name_of(spec.role));
}

/// A script could still find a program that the project no longer builds.
void remove_programs(const fs::path& build) {
  std::error_code absent;
  std::vector<fs::path> programs;
  for (auto entry = fs::recursive_directory_iterator(build, absent); entry != fs::recursive_directory_iterator();
       ++entry) {
    if (is_one_of(entry->path().filename().native(), {"CMakeFiles", "_deps"})) entry.disable_recursion_pending();
    const bool can_run =
        entry->is_regular_file() && (entry->status().permissions() & fs::perms::owner_exec) != fs::perms::none;
    std::array<char, 4> magic{};
    if (can_run) std::ifstream(entry->path()).read(magic.data(), magic.size());
    if (std::string_view(magic.data(), magic.size()) == "\177ELF") programs.push_back(entry->path());
  }
  for (const auto& program : programs) fs::remove(program);
}

/// Applies one NAME=OPERATION:VALUE of CTest's ENVIRONMENT_MODIFICATION.
void modify(Environment& environment, const std::string& change) {
  std::string name;
  std::string kind;
  std::string operation;
  std::string value;
  static const RE2 form("(?s)([^=]+)=(?:(\\w+)_)?([a-z]+):(.*)", RE2::Latin1);
  if (!RE2::FullMatch(change, form, &name, &kind, &operation, &value)) return;
  const std::string old = environment.contains(name) ? environment[name].value_or("") : env_value(name.c_str());
  const std::string joint = old.empty() || kind == "string" ? "" : kind == "path_list" ? ":" : ";";
  if (operation == "reset") return void(environment.erase(name));
  environment[name] = operation == "append"    ? old + joint + value
                      : operation == "prepend" ? value + joint + old
                                               : value;
  if (operation == "unset") environment[name].reset();
}

/// Tests write in the build tree, so after the first look its stamp would not hold.
bool is_first_use(const fs::path& build) {
  static std::mutex mutex;
  static std::set<fs::path> used;
  const std::scoped_lock lock(mutex);
  return used.insert(build).second;
}

}  // namespace

CMakeTree::CMakeTree(const Workspace& workspace, const Copy& copy, const ProgramSpec& settings)
    : workspace_(workspace),
      root_(copy.root()),
      folder_(copy.folder()),
      project_(settings.target.project.empty() ? root_ : root_ / settings.target.project),
      generation_(copy.generation()),
      tools_(settings.toolchain()),
      cmake_args_(settings.target.cmake_args) {
  const std::string key = hash_fields({toolchain_key(tools_), join(cmake_args_, "\n"), project_}).substr(0, 12);
  build_ = folder_ / ("build-" + key);
  support_ = folder_ / ("support-" + key);
}

void CMakeTree::add(const ProgramSpec& spec, Program& result) {
  Json program{{"role", name_of(spec.role)}, {"files", files_of(spec)}};
  if (!spec.is_projects_own()) {
    const TargetConfig& target = spec.target;
    program["harness"] = cmake_name(target.name, "harness");
    program["harness_commands"] = join(harness_library(target), "\n");
    for (const auto* list : {&target.harness, &target.sources}) {
      needs_c_ = needs_c_ || std::ranges::any_of(*list, [](const std::string& file) { return file.ends_with(".c"); });
    }
  }
  programs_[name_of(spec)] = program;
  if (const auto [first, is_new] = results_.try_emplace(name_of(spec), &result); !is_new)
    twins_[&result] = first->second;
}

void CMakeTree::build() {
  if (is_first_use(build_) && !build_stamp_holds(build_)) remove_tree(build_);
  const std::string before = outputs_state();
  try {
    // Many projects build their tests only when an option says so.
    configure();
    if (const Strings more = lacks_a_test_program() ? options_to_switch_on(build_, test_options) : Strings();
        !more.empty()) {
      cmake_args_.insert(cmake_args_.begin(), more.begin(), more.end());
      configure();
    }
    make_programs();
  } catch (const Error& error) {
    for (const auto& [name, result] : results_) *result = {.problem = error.what(), .hint = error.hint()};
  }
  for (const auto& [twin, first] : twins_) *twin = *first;
  if (!fs::exists(build_) || outputs_state() == before) return;
  Strings programs;
  for (const auto& [name, result] : results_) programs.push_back(result->file);
  std::set<std::string> sources;
  for (const auto& file : workspace_.repository().files) sources.insert(folder_ / "tree" / file);
  for (const auto& [file, state] : workspace_.staged) sources.insert((root_ / file).lexically_normal());
  write_build_stamp(build_, programs, [&](const std::string& file) {
    return sources.contains(file) || is_below(file, support_.native());
  });
}

/// The sources of a program, written to the support folder where they are pawl's.
Strings CMakeTree::files_of(const ProgramSpec& spec) {
  if (spec.role == Role::suite) return {};
  if (spec.is_projects_own()) return {root_ / spec.test_files.front()};
  const Json values = harness_values(workspace_, spec.target);
  const fs::path main = support_ / (name_of(spec) + ".cpp");
  if (spec.role != Role::tests) {
    write_if_changed(main, render_template(fmt::format("native/{}.cpp.mustache", name_of(spec.role)), values));
    return {main};
  }
  // Parsing GoogleTest takes seconds, so all tests that cannot affect each other share one translation unit.
  Strings files{main, support_ / "count_calls.cpp"};
  std::string batch = "#include \"listener.cpp\"\n";
  for (const auto& file : spec.test_files) {
    if (!contains(file, "\"") && holds_only_tests(CppSource(workspace_.read(file).value_or("")))) {
      batch += fmt::format("#include \"{}\"\n", (root_ / file).string());
    } else {
      files.push_back(root_ / file);
    }
  }
  write_if_changed(main, batch);
  return files;
}

Command CMakeTree::cmake(Strings arguments) const {
  arguments.insert(arguments.begin(), "cmake");
  Environment env = build_environment();
  env.insert({{"CC", tools_.cc}, {"CXX", tools_.cxx}, {"PWD", root_}});
  return {.argv = arguments, .cwd = root_, .env = env, .only_compiles = true};
}

void CMakeTree::configure() {
  write_support_files(support_);
  write_if_changed(support_ / "CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(pawl_build CXX)\n");
  const std::string plan = pretty_json({{"root", root_},
                                        {"needs_c", needs_c_},
                                        {"objects", workspace_.cache() / "objects" / toolchain_key(tools_)},
                                        {"compile_flags", tools_.compile_flags},
                                        {"link_flags", tools_.link_flags},
                                        {"order", keys_of(results_)},
                                        {"programs", programs_}});
  write_if_changed(support_ / "plan.json", plan);

  // CMake's cache would keep an option's old default, a glob would miss a new file, and a script may read any file.
  Strings scripts{PAWL_VERSION};
  for (const auto& file : workspace_.files()) {
    if (is_cmake_file(file) && !is_below(file, workspace_.config.tests))
      append(scripts, Strings{file, read_state(root_ / file).bytes});
  }
  const std::string scripts_hash = hash_fields(scripts);
  const std::string state = scripts_hash + hash_fields({plan, generation_, join(cmake_args_, "\n")});
  const std::string earlier = try_read_file(build_ / "pawl-configured").value_or("");
  if (earlier == state) return;
  if (!earlier.starts_with(scripts_hash)) {
    fs::remove(build_ / "CMakeCache.txt");
    if (results_.contains("pawl_suite")) remove_programs(build_);
  }
  fs::remove(build_ / "pawl-configured");
  discard_generated_files();

  show_progress("configuring the native build");
  Strings arguments{"-S",       project_ != root_ || fs::exists(root_ / "CMakeLists.txt") ? project_ : support_,
                    "-B",       build_,
                    "-Wno-dev", "-DCMAKE_BUILD_TYPE=Debug"};
  append(arguments, cmake_args_);
  append(arguments, Strings{"-G", "Unix Makefiles", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                            "-DCMAKE_PROJECT_INCLUDE=" + (support_ / "project_include.cmake").string()});
  if (const Completed done = run_aside(cmake(arguments)); !done.end.clean()) {
    throw Error("CMake could not configure the project:\n" + first_error(done, root_),
                fmt::format("mend that, or the target's \"link\" and \"cmake_args\" in {}", config_file));
  }
  write_file(build_ / "pawl-configured", state);
}

/// A custom command seldom lists all that it reads, so what it made is made again after any change.
void CMakeTree::discard_generated_files() const {
  for (const auto& line : split_lines(try_read_file(build_ / "CMakeFiles/CMakeRuleHashes.txt").value_or(""))) {
    const fs::path output = (build_ / line.substr(line.find(' ') + 1)).lexically_normal();
    const auto source = relative_to(root_, output);
    const bool is_download_stamp = contains(line, "-stamp/");
    if (line.starts_with('#') || is_download_stamp || !relative_to(folder_, fs::weakly_canonical(output))) continue;
    if (fs::is_regular_file(output) && !(source && workspace_.state(*source).is_file())) fs::remove(output);
  }
}

bool CMakeTree::lacks_a_test_program() const {
  if (results_.contains("pawl_suite") && list_ctest_tests().empty()) return true;
  const std::string listing = read_file(build_ / "pawl-programs.txt");
  return std::ranges::any_of(results_, [&](const auto& entry) { return !contains(listing, entry.first + "\t"); });
}

void CMakeTree::make_programs() {
  for (const auto& [name, result] : results_) {
    *result = {.problem = "no executable of the CMake project compiles the test's file",
               .hint = fmt::format(R"(add it to one; "adopted": {{"cmake_args": [...]}} in {} can switch one on)",
                                   config_file)};
  }
  std::map<std::string, Completed> builds;
  const auto make = [&](const std::string& target) -> const Completed& {
    if (!builds.contains(target)) {
      show_progress("building " + target);
      builds[target] =
          run_aside(cmake({"--build", build_, "--target", target, "-j", std::to_string(workspace_.threads)}));
    }
    return builds[target];
  };
  for (const auto& line : split_lines(read_file(build_ / "pawl-programs.txt"))) {
    const Strings fields = split(line, "\t");
    const std::string& target = fields.at(1);
    const Completed* done = &make(target);
    Program& result = *results_.at(fields.at(0));
    const Json& plan = programs_.at(fields.at(0));
    if (result.file.empty()) {
      result = {.file = fields.at(2),
                .cwd = fields.at(3),
                .build = build_,
                .tools = tools_,
                .root = root_,
                .folder = folder_};
    }
    for (const auto& input : target == "all" ? std::set<std::string>() : own_inputs(build_, target)) {
      if (const auto file = relative_to(root_, input)) result.own_inputs.push_back(*file);
    }
    // The tests that set up a fixture may run any program.
    if (done->end.clean() && !plan.contains("harness") && add_ctest_tests(fields.at(2), result) &&
        plan.at("role") == "program")
      done = &make("all");
    if (!done->end.clean()) {
      result.problem = "the build failed:\n" + first_error(*done, root_);
      result.hint =
          fmt::format("mend the code, or the target's \"sources\", \"link\" and \"flags\" in {}", config_file);
    }
  }
}

Json CMakeTree::list_ctest_tests() const {
  // The list can be longer than the output that is kept of a process.
  const TempDir scratch;
  const fs::path list = scratch.path() / "tests.json";
  run({.argv = {"/bin/sh", "-c", R"(ctest --show-only=json-v1 > "$0")", list}, .cwd = build_, .env = cmake({}).env});
  return try_parse_json(try_read_file(list).value_or("")).value_or(Json::object()).value("tests", Json::array());
}

/// Adds the tests that run `file`, or all if that is "", with the folder and environment of the first. Returns whether
/// one of them needs a fixture.
bool CMakeTree::add_ctest_tests(const fs::path& file, Program& program) const {
  bool needs_fixture = false;
  for (const Json& test : list_ctest_tests()) {
    const auto names_file = [&](const std::string& word) { return word.ends_with(file.native()); };
    if (!file.empty() && std::ranges::none_of(test.value("command", Strings()), names_file)) continue;
    Json properties = Json::object();
    for (const Json& property : test.value("properties", Json::array()))
      properties[property.at("name").get<std::string>()] = property.at("value");
    if (program.tests.empty()) {
      program.cwd = properties.value("WORKING_DIRECTORY", program.cwd.native());
      for (const auto& setting : properties.value("ENVIRONMENT", Strings()))
        program.environment[setting.substr(0, setting.find('='))] = setting.substr(setting.find('=') + 1);
      for (const auto& change : properties.value("ENVIRONMENT_MODIFICATION", Strings()))
        modify(program.environment, change);
    }
    needs_fixture = needs_fixture || properties.contains("FIXTURES_REQUIRED");
    program.tests.push_back(test.at("name"));
    if (properties.value("WILL_FAIL", false)) program.inverted_tests.push_back(test.at("name"));
  }
  return needs_fixture;
}

/// Changes whenever the build wrote anything.
std::string CMakeTree::outputs_state() const {
  std::string state;
  if (!fs::exists(build_)) return state;
  for (const auto& entry : fs::recursive_directory_iterator(build_)) {
    if (!entry.is_regular_file()) continue;
    state += fmt::format("{} {}\n", entry.path().native(), entry.last_write_time().time_since_epoch().count());
  }
  return state;
}

bool switches_on(const std::string& option, const std::string& pattern) {
  return RE2::PartialMatch(option, RE2("(?i)" + pattern)) &&
         !RE2::PartialMatch(option, "(?i)^CMAKE_|(^|_)(NO|DISABLE|SKIP|WITHOUT|SYSTEM|INSTALL)_");
}

Strings options_to_switch_on(const fs::path& build, const std::string& pattern) {
  static const RE2 off(R"((?i)(\w+):BOOL=(?:OFF|NO|FALSE|0)?)");
  Strings options;
  for (const auto& line : split_lines(try_read_file(build / "CMakeCache.txt").value_or(""))) {
    std::string name;
    if (RE2::FullMatch(line, off, &name) && switches_on(name, pattern)) options.push_back("-D" + name + "=ON");
  }
  return options;
}

}  // namespace pawl
