// A manifest or a config is refused with an Error, or is read whole.
#include <cassert>
#include <cstdint>

#include "store/manifest_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pawl;
  const std::string text(data, data + size);
  try {
    if (contains(text, "targets")) parse_config(text);
    const Manifest manifest = parse_manifest(text, "manifest");
    assert(parse_manifest(manifest_text(manifest), "copy").same_guard(manifest));
    std::ignore = manifest.is_bug({manifest.signature.kind, manifest.signature.type, "another message"}, {});
    original_input(manifest);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
