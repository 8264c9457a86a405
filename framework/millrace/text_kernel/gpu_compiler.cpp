// Calls NVRTC through dlopen, so that this file builds, and the program starts, without CUDA.
#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <millrace/text_kernel/compile.hpp>
#include <vector>

namespace millrace::detail {
namespace {

class Nvrtc {
 public:
  Nvrtc() {
    const std::string name = "libnvrtc.so." MILLRACE_CUDA_MAJOR;
    for (const char* const folder : {"", MILLRACE_CUDA_LIBRARIES "/", "/usr/local/cuda/lib64/"}) {
      if (library_ == nullptr) library_ = dlopen((folder + name).c_str(), RTLD_NOW | RTLD_LOCAL);
    }
    if (library_ == nullptr)
      throw CannotCompile(name + ", which is part of the CUDA Toolkit, cannot be found");
    load_builtins();
  }

  /// Gives a cubin. For a GPU that is newer than NVRTC it gives PTX, which the driver translates.
  std::string compile(const std::string& source, std::vector<std::string> options,
                      int architecture) const {
    const int known = newest_architecture_up_to(architecture);
    const bool is_cubin = known == architecture;
    options.push_back(fmt::format("--gpu-architecture={}_{}", is_cubin ? "sm" : "compute", known));
    std::vector<std::string> names{"cmath", "type_traits", "utility"};
    std::vector<std::string> texts(names.size(), "#include <standard_library.h>\n");
    for (const auto& [path, text] : embedded_headers()) {
      names.push_back(include_name(path));
      texts.emplace_back(text);
    }
    void* program = nullptr;
    if (!call("nvrtcCreateProgram", &program, source.c_str(), "kernel.cu",
              static_cast<int>(names.size()), pointers_to(texts).data(), pointers_to(names).data()))
      throw CannotCompile("NVRTC failed to start");
    const bool is_compiled = call("nvrtcCompileProgram", program, static_cast<int>(options.size()),
                                  pointers_to(options).data());
    const std::string part =
        !is_compiled ? "nvrtcGetProgramLog" : (is_cubin ? "nvrtcGetCUBIN" : "nvrtcGetPTX");
    std::size_t size = 0;
    call(part + "Size", program, &size);
    std::string result(size, '\0');
    const bool has_result = call(part, program, result.data());
    call("nvrtcDestroyProgram", &program);
    if (is_compiled && has_result) return result;
    throw CannotCompile("NVRTC failed" + keep_log(result));
  }

 private:
  /// NVRTC opens its builtins by name alone, which fails if their folder is not on the search path,
  /// unless they are loaded already.
  void load_builtins() const {
    int major = 0;
    int minor = 0;
    Dl_info own{};
    if (!call("nvrtcVersion", &major, &minor) || dladdr(dlsym(library_, "nvrtcVersion"), &own) == 0)
      throw CannotCompile("NVRTC failed to start");
    const std::filesystem::path builtins =
        std::filesystem::path(own.dli_fname)
            .replace_filename(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
    dlopen(builtins.c_str(), RTLD_NOW | RTLD_LOCAL);
  }

  int newest_architecture_up_to(int architecture) const {
    int count = 0;
    call("nvrtcGetNumSupportedArchs", &count);
    std::vector<int> known(count);
    call("nvrtcGetSupportedArchs", known.data());
    std::erase_if(known, [&](int other) { return other > architecture; });
    if (known.empty()) throw CannotCompile("this GPU is too old for NVRTC " MILLRACE_CUDA_MAJOR);
    return std::ranges::max(known);
  }

  static std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
    std::vector<const char*> pointers(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].c_str();
    return pointers;
  }

  template <class... Arguments>
  bool call(const std::string& name, Arguments... arguments) const {
    auto* const function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name.c_str()));
    return function != nullptr && function(arguments...) == 0;
  }

  void* library_ = nullptr;
};

}  // namespace

std::string compile_for_gpu(const CompileJob& job, int architecture) {
  const std::vector<std::string> options{"--std=c++20", "--device-as-default-execution-space",
                                         job.allows_fma ? "--fmad=true" : "--fmad=false"};
  const std::string key =
      fmt::format("NVRTC {} for {}\n{}\n{}\n{}", MILLRACE_CUDA_MAJOR, architecture,
                  fmt::join(options, " "), headers_digest(), job.source);
  return cached(key, [&] {
    static const Nvrtc nvrtc;
    return nvrtc.compile(job.source, options, architecture);
  });
}

}  // namespace millrace::detail
