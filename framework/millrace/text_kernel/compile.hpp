// Compiles kernel source at run time, through a cache on disk. The source may include the runtime
// headers that framework/CMakeLists.txt lists, which are embedded in the library.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <millrace/core/error.hpp>
#include <string>

namespace millrace::detail {

/// There is no compiler, or it failed. The message says which, without the compiler's output.
class CannotCompile : public ResourceError {
 public:
  using ResourceError::ResourceError;
};

struct CompileJob {
  std::string source;
  bool allows_fma;  ///< whether a multiply and an add may be contracted into one FMA
};

/// Compiles a shared library for this CPU with the system's compiler. Throws CannotCompile.
std::string compile_for_cpu(const CompileJob& job);
/// Compiles with NVRTC, which is loaded only on a cache miss. An `architecture` of 90 means sm_90.
/// The result is a cubin, or PTX if NVRTC does not know the architecture. Throws CannotCompile.
std::string compile_for_gpu(const CompileJob& job, int architecture);

/// Loads a library from compile_for_cpu, and returns its symbol look-up. It is never unloaded.
std::function<void*(const char* name)> load_library(const std::string& binary);

/// Returns the cached result for `key`, or else calls `make` and stores its result. Processes that
/// want the same key at once wait for the first. A damaged or unusable cache only costs time.
std::string cached(const std::string& key, const std::function<std::string()>& make);
/// $MILLRACE_CACHE, or else millrace in the user's cache folder. Empty if others could write to it.
std::filesystem::path cache_folder();
/// The MD5 hash as 32 hexadecimal digits, which names and checks the entries of the cache.
std::string md5_of(std::string_view bytes);
/// Saves a compiler's output, and returns a phrase for the error message that names the file.
std::string keep_log(const std::string& log);

/// The text of each embedded header, by its path from the repository's root.
const std::map<std::string, std::string_view>& embedded_headers();
/// The name by which generated source includes the embedded header at `path`.
std::string include_name(const std::string& path);
/// A hash of all embedded headers, for cache keys.
const std::string& headers_digest();

}  // namespace millrace::detail
