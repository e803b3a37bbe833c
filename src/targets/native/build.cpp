#include "targets/native/build.hpp"

#include <fmt/format.h>

#include <array>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "base/templates.hpp"
#include "targets/file_types.hpp"
#include "targets/native/build_stamp.hpp"
#include "targets/native/cpp_names.hpp"
#include "targets/native/harness.hpp"
#include "targets/native/toolchain.hpp"

namespace pawl {
namespace {

using Role = ProgramSpec::Role;

std::string cmake_name(const std::string& text, std::string_view role) {
  return fmt::format("pawl_{}_{}_{}", slug(text).substr(0, 30), sha256(text).substr(0, 6), role);
}

std::string_view name_of(Role role) {
  return std::array{"probe", "fuzz", "tests", "adopted"}.at(static_cast<std::size_t>(role));
}

std::string name_of(const ProgramSpec& spec) {
  return cmake_name(spec.role == Role::adopted ? spec.test_files.front() : spec.target.name, name_of(spec.role));
}

/// One CMake build tree, for the programs that share their compiler, sanitizers and CMake arguments.
class BuildTree {
 public:
  BuildTree(const Workspace& workspace, const Mirror& mirror, const ProgramSpec& settings)
      : workspace_(workspace),
        root_(mirror.root()),
        generation_(mirror.generation()),
        tools_(choose_toolchain(settings.target.sanitizers, settings.role == Role::fuzz, settings.needs)),
        cmake_args_(settings.target.cmake_args) {
    Strings key{tools_.cc, tools_.cxx, tools_.compile_flags, join(cmake_args_, "\n")};
    for (const char* name : {"CFLAGS", "CXXFLAGS", "LDFLAGS", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                             "LIBRARY_PATH", "CMAKE_PREFIX_PATH", "CMAKE_TOOLCHAIN_FILE", "PKG_CONFIG_PATH"}) {
      key.push_back(env_value(name));
    }
    key.push_back(find_program(tools_.cxx).value_or(""));
    build_ = mirror.folder() / ("build-" + hash_fields(key).substr(0, 12));
    support_ = mirror.folder() / ("support-" + hash_fields(key).substr(0, 12));
    sources_ = mirror.folder();
  }

  void add(const ProgramSpec& spec, Program& result) {
    Json program{{"role", name_of(spec.role)}, {"files", files_of(spec)}};
    if (spec.role != Role::adopted) {
      const TargetConfig& target = spec.target;
      program["harness"] = cmake_name(target.name, "harness");
      program["settings"] = {
          {"harness", target.harness}, {"sources", target.sources}, {"link", target.link}, {"flags", target.flags}};
      for (const auto* list : {&target.harness, &target.sources}) {
        needs_c_ = needs_c_ || std::ranges::any_of(*list, [](const std::string& file) { return file.ends_with(".c"); });
      }
    }
    programs_[name_of(spec)] = program;
    results_[name_of(spec)] = &result;
  }

  void build() {
    if (!build_stamp_holds(build_)) fs::remove_all(build_);
    const std::string before = outputs_state();
    try {
      configure();
      make_programs();
    } catch (const Error& error) {
      for (const auto& [name, result] : results_) *result = {.problem = error.what(), .hint = error.hint()};
    }
    if (!fs::exists(build_) || outputs_state() == before) return;
    Strings programs;
    for (const auto& [name, result] : results_) programs.push_back(result->file);
    std::set<std::string> sources;
    for (const auto& file : workspace_.repository().files) sources.insert(sources_ / "tree" / file);
    for (const auto& [file, state] : workspace_.staged) sources.insert((root_ / file).lexically_normal());
    write_build_stamp(build_, programs, [&](const std::string& file) {
      return sources.contains(file) || is_below(file, support_.native());
    });
  }

 private:
  /// The sources of a program, written to the support folder where they are pawl's.
  Strings files_of(const ProgramSpec& spec) {
    if (spec.role == Role::adopted) return {root_ / spec.test_files.front()};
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

  [[nodiscard]] Command cmake(Strings arguments) const {
    arguments.insert(arguments.begin(), "cmake");
    // Nothing that the build runs should fail for a leak, or find a repository above the cache.
    return {.argv = arguments,
            .cwd = root_,
            .env = {{"CC", tools_.cc},
                    {"CXX", tools_.cxx},
                    {"ASAN_OPTIONS", "detect_leaks=0"},
                    {"MAKEFLAGS", std::nullopt},
                    {"GIT_CEILING_DIRECTORIES", sources_},
                    {"PWD", root_},
                    {"LC_ALL", "C"}}};
  }

  [[nodiscard]] std::string explain(const Completed& done) const {
    Strings lines = split_lines(replace_all(done.err.empty() ? done.out : done.err, root_.string() + "/", ""));
    const auto first = std::ranges::find_if(lines, [](const std::string& line) {
      return contains(line, "error") || contains(line, "Error") || contains(line, "undefined reference") ||
             contains(line, "cannot find");
    });
    if (first != lines.end()) lines.erase(lines.begin(), first);
    std::erase_if(lines, [](const std::string& line) { return contains(line, "make") && contains(line, "***"); });
    lines.resize(std::min<std::size_t>(lines.size(), 12));
    return last_lines(join(lines, "\n"), lines.size());
  }

  void configure() {
    for (const auto& [path, text] : embedded_files()) {
      if (path.starts_with("native/") && !path.ends_with(".mustache"))
        write_if_changed(support_ / fs::path(path).filename(), text);
    }
    write_if_changed(support_ / "CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(pawl_build CXX)\n");
    const std::string plan = pretty_json({{"root", root_},
                                          {"needs_c", needs_c_},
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
    const std::string state = scripts_hash + hash_fields({plan, generation_});
    const std::string earlier = try_read_file(build_ / "pawl-configured").value_or("");
    if (earlier == state) return;
    if (!earlier.starts_with(scripts_hash)) fs::remove(build_ / "CMakeCache.txt");
    fs::remove(build_ / "pawl-configured");
    discard_generated_files();

    show_progress("configuring the native build");
    Strings arguments{"-S",       fs::exists(root_ / "CMakeLists.txt") ? root_ : support_,
                      "-B",       build_,
                      "-Wno-dev", "-DCMAKE_BUILD_TYPE=Debug"};
    append(arguments, cmake_args_);
    append(arguments, Strings{"-G", "Unix Makefiles", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                              "-DCMAKE_PROJECT_INCLUDE=" + (support_ / "project_include.cmake").string()});
    if (const Completed done = run(cmake(arguments)); !done.end.clean()) {
      throw Error("CMake could not configure the project:\n" + explain(done),
                  fmt::format("mend that, or the target's \"link\" and \"cmake_args\" in {}", config_file));
    }
    write_file(build_ / "pawl-configured", state);
  }

  /// A custom command seldom lists all that it reads, so what it made is made again after any change.
  void discard_generated_files() const {
    for (const auto& line : split_lines(try_read_file(build_ / "CMakeFiles/CMakeRuleHashes.txt").value_or(""))) {
      const fs::path output = (build_ / line.substr(line.find(' ') + 1)).lexically_normal();
      const auto source = relative_to(root_, output);
      const bool is_download_stamp = contains(line, "-stamp/");
      if (line.starts_with('#') || is_download_stamp || !relative_to(sources_, fs::weakly_canonical(output))) continue;
      if (fs::is_regular_file(output) && !(source && workspace_.state(*source).is_file())) fs::remove(output);
    }
  }

  void make_programs() {
    for (const auto& [name, result] : results_) {
      *result = {
          .problem = "no executable of the CMake project compiles the test's file",
          .hint = fmt::format(
              "add it to a GoogleTest executable; \"adopted\": {{\"cmake_args\": [...]}} in {} can switch one on",
              config_file)};
    }
    std::map<std::string, Completed> builds;
    for (const auto& line : split_lines(read_file(build_ / "pawl-programs.txt"))) {
      const Strings fields = split(line, "\t");
      const std::string& target = fields.at(1);
      if (!builds.contains(target)) {
        show_progress("building " + target);
        builds[target] = run(cmake({"--build", build_, "--target", target, "-j", std::to_string(workspace_.threads)}));
      }
      Program& result = *results_.at(fields.at(0));
      result = {.file = fields.at(2), .cwd = fields.at(3), .build = build_, .compiler = tools_.family};
      for (const auto& input : own_inputs(build_, target)) {
        if (const auto file = relative_to(root_, input)) result.own_inputs.push_back(*file);
      }
      const bool is_adopted = programs_.at(fields.at(0)).at("role") == name_of(Role::adopted);
      if (is_adopted && builds[target].end.clean()) result.cwd = ctest_folder_of(result);
      if (builds[target].end.clean()) continue;
      result.problem = "the build failed:\n" + explain(builds[target]);
      result.hint =
          fmt::format("mend the code, or the target's \"sources\", \"link\" and \"flags\" in {}", config_file);
    }
  }

  /// Where ctest would run the program, since tests open their data by relative paths.
  [[nodiscard]] fs::path ctest_folder_of(const Program& program) {
    if (!ctest_tests_) {
      const Completed done = run({.argv = {"ctest", "--show-only=json-v1"}, .cwd = build_, .env = cmake({}).env});
      ctest_tests_ = try_parse_json(done.out).value_or(Json::object()).value("tests", Json::array());
    }
    for (const Json& test : *ctest_tests_) {
      if (!is_in(program.file.native(), test.value("command", Strings()))) continue;
      for (const Json& property : test.value("properties", Json::array())) {
        if (property.at("name") == "WORKING_DIRECTORY") return property.at("value").get<std::string>();
      }
    }
    return program.cwd;
  }

  /// Changes whenever the build wrote anything.
  [[nodiscard]] std::string outputs_state() const {
    std::string state;
    if (!fs::exists(build_)) return state;
    for (const auto& entry : fs::recursive_directory_iterator(build_)) {
      if (!entry.is_regular_file()) continue;
      state += fmt::format("{} {}\n", entry.path().native(), entry.last_write_time().time_since_epoch().count());
    }
    return state;
  }

  const Workspace& workspace_;
  fs::path root_;
  std::string generation_;
  Toolchain tools_;
  Strings cmake_args_;
  fs::path build_;
  fs::path support_;
  fs::path sources_;
  bool needs_c_ = false;
  Json programs_ = Json::object();
  std::map<std::string, Program*> results_;
  std::optional<Json> ctest_tests_;
};

}  // namespace

NativeBuild::NativeBuild(const Workspace& workspace)
    : workspace_(workspace), mirror_(workspace, "native", Ignored::keep) {}

std::vector<Program> NativeBuild::build(const std::vector<ProgramSpec>& specs) {
  std::vector<Program> programs(specs.size());
  std::map<std::tuple<std::string, std::string, Strings>, BuildTree> trees;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const ProgramSpec& spec = specs[i];
    try {
      const Toolchain tools = choose_toolchain(spec.target.sanitizers, spec.role == Role::fuzz, spec.needs);
      const std::tuple key{tools.cxx, tools.compile_flags, spec.target.cmake_args};
      trees.try_emplace(key, workspace_, mirror_, spec).first->second.add(spec, programs[i]);
    } catch (const Error& error) {
      programs[i] = {.problem = error.what(), .hint = error.hint()};
    }
  }
  for (auto& [key, tree] : trees) tree.build();
  return programs;
}

}  // namespace pawl
