// The zip files that hold every archive of PyTorch's. All records of one lie in a folder, whose name is left out here.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rushlight::api {

class ZipReader {
 public:
  explicit ZipReader(const std::string& path);
  explicit ZipReader(std::istream& stream);
  ~ZipReader();

  bool has(const std::string& name) const { return entries_.contains(name); }
  std::vector<std::string> names() const;
  uint64_t size_of(const std::string& name) const { return entry(name).size; }
  // `out` has room for the whole record.
  void read(const std::string& name, char* out);
  std::string read(const std::string& name);

  [[noreturn]] void refuse(const std::string& reason) const;

 private:
  struct Entry {
    uint64_t start, stored_size, size;
    uint32_t checksum;
    bool is_deflated;
  };

  void read_directory();
  const Entry& entry(const std::string& name) const;
  void read_at(uint64_t start, uint64_t size, char* out);
  std::string bytes_at(uint64_t start, uint64_t size);

  std::string title_;
  std::unique_ptr<std::istream> owned_;
  std::istream* stream_;
  uint64_t length_ = 0;
  std::map<std::string, Entry> entries_;
};

using Records = std::vector<std::pair<std::string, std::string_view>>;

void write_zip(std::ostream& stream, const Records& records);
// The file keeps what it had unless `write` succeeds.
void replace_file(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace rushlight::api
