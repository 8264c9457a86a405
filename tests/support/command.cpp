#include "support/command.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <fstream>
#include <millrace/io/files.hpp>
#include <sstream>

namespace millrace::test {

Result Workspace::shell(const std::string& line) const {
  const ScratchFolder streams;
  const std::string programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const int status = std::system(fmt::format("cd '{}' && PATH='{}':$PATH && ({}) >'{}' 2>'{}'",
                                             path().string(), programs, line,
                                             (streams / "out").string(), (streams / "err").string())
                                     .c_str());
  // Open MPI 5 ends its notices with a zero byte.
  std::ostringstream bytes;
  bytes << std::ifstream(streams / "err").rdbuf();
  std::string err = bytes.str();
  std::erase(err, '\0');
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text_file(streams / "out"), err};
}

Result Workspace::run(const std::string& arguments) const {
  return shell(fmt::format("millrace run --device {} {}", default_device().name(), arguments));
}

void Workspace::write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories((*this / name).parent_path());
  write_text_file(*this / name, text);
}

std::string Workspace::read(const std::string& name) const { return read_text_file(*this / name); }

std::map<std::string, std::vector<double>> Workspace::columns(const std::string& name) const {
  std::istringstream lines(read(name));
  std::vector<std::string> titles;
  std::map<std::string, std::vector<double>> result;
  bool first = true;
  for (std::string line; std::getline(lines, line); first = false) {
    std::istringstream entries(line);
    std::size_t column = 0;
    for (std::string entry; std::getline(entries, entry, ','); ++column) {
      if (first) titles.push_back(entry);
      if (!first) result[titles.at(column)].push_back(std::strtod(entry.c_str(), nullptr));
    }
  }
  return result;
}

}  // namespace millrace::test
