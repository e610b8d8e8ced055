// zlib would be the library's only dependency, and only source code and pickles are ever compressed.
#include "api/files/zip.h"

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <utility>

#include "rushlight/errors.h"

namespace rushlight::api {
namespace {

constexpr uint32_t kInZip64 = 0xffffffff;

// Little-endian, and zero past the end.
uint64_t number_at(std::string_view bytes, uint64_t place, int size) {
  uint64_t number = 0;
  if (place <= bytes.size() && uint64_t(size) <= bytes.size() - place) std::memcpy(&number, bytes.data() + place, size);
  return number;
}

uint32_t checksum_of(std::string_view bytes) {
  // Table k advances a byte's remainder by k more bytes, so that eight are taken at once.
  static const auto tables = [] {
    std::array<std::array<uint32_t, 256>, 8> made;
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t rest = byte;
      for (int bit = 0; bit < 64; ++bit) made[bit / 8][byte] = rest = rest >> 1 ^ (rest & 1) * 0xedb88320;
    }
    return made;
  }();
  uint32_t rest = ~0u;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const uint64_t word = number_at(bytes, 0, 8) ^ std::exchange(rest, 0);
#pragma GCC unroll 8
    for (int k = 0; k < 8; ++k) rest ^= tables[7 - k][word >> 8 * k & 255];
  }
  for (uint8_t byte : bytes) rest = rest >> 8 ^ tables[0][(rest ^ byte) & 255];
  return ~rest;
}

// RFC 1951. It throws `std::out_of_range` for data that are not that.
class Inflater {
 public:
  Inflater(std::string_view input, size_t size) : input_(input), size_(size) {
    for (bool is_last = false; !is_last;) {
      is_last = bits(1);
      const int method = bits(2);
      method == 0  ? copy_block()
      : method < 3 ? decode_block(method == 1 ? fixed_lengths() : read_lengths())
                   : throw std::out_of_range("");
    }
  }

  std::string output;

 private:
  // Of the codes of the 288 literals and lengths, and then of the distances.
  using Lengths = std::vector<int>;
  // The symbols, by the lengths of their codes.
  using Code = std::array<std::vector<int>, 16>;

  int bits(int count) {
    int value = 0;
    for (int k = 0; k < count; ++k, ++position_) value |= (input_.at(position_ / 8) >> position_ % 8 & 1) << k;
    return value;
  }

  static Code code_for(const Lengths& lengths, size_t first, size_t end) {
    Code code;
    for (size_t k = first; k < end; ++k) code[lengths[k]].push_back(k - first);
    return code;
  }

  int symbol(const Code& code) {
    for (size_t length = 1, rank = 0;; rank -= code[length++].size()) {
      rank = rank * 2 + bits(1);
      if (rank < code.at(length).size()) return code[length][rank];
    }
  }

  void emit(char byte) { output.size() < size_ ? output.push_back(byte) : throw std::out_of_range(""); }

  void copy_block() {
    position_ = (position_ + 7) / 8 * 8;
    const int count = bits(16);
    bits(16);
    for (int k = 0; k < count; ++k) emit(bits(8));
  }

  static Lengths fixed_lengths() {
    Lengths lengths;
    for (int k = 0; k < 320; ++k) lengths.push_back(k < 144 ? 8 : k < 256 ? 9 : k < 280 ? 7 : k < 288 ? 8 : 5);
    return lengths;
  }

  Lengths read_lengths() {
    const size_t literals = 257 + bits(5), distances = 1 + bits(5), listed = 4 + bits(4);
    constexpr int kOrder[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    Lengths lengths(19);
    for (size_t k = 0; k < listed; ++k) lengths[kOrder[k]] = bits(3);
    const Code code = code_for(lengths, 0, 19);
    for (lengths.clear(); lengths.size() < literals + distances;) {
      const int next = symbol(code), value = next < 16 ? next : next == 16 ? lengths.at(lengths.size() - 1) : 0;
      lengths.insert(lengths.end(),
                     next < 16    ? 1
                     : next == 16 ? 3 + bits(2)
                     : next == 17 ? 3 + bits(3)
                                  : 11 + bits(7),
                     value);
    }
    lengths.insert(lengths.begin() + literals, 288 - literals, 0);
    return lengths;
  }

  // Symbols after the first `2 * run` come in runs, each of which takes one more bit.
  int widened(int symbol, int run) {
    const int extra = std::max(symbol / run - 1, 0);
    if (extra > 13) throw std::out_of_range("");
    return extra ? ((run + symbol % run) << extra) + bits(extra) : symbol;
  }

  void decode_block(const Lengths& lengths) {
    const Code literals = code_for(lengths, 0, 288), distances = code_for(lengths, 288, lengths.size());
    for (int next; (next = symbol(literals)) != 256;) {
      if (next < 256) {
        emit(next);
        continue;
      }
      const int count = next == 285 ? 258 : 3 + widened(next - 257, 4), distance = 1 + widened(symbol(distances), 2);
      for (int k = 0; k < count; ++k) emit(output.at(output.size() - distance));
    }
  }

  const std::string_view input_;
  const size_t size_;
  size_t position_ = 0;  // In bits.
};

void append(std::string& bytes, std::initializer_list<std::pair<uint64_t, int>> numbers) {
  for (const auto& [number, size] : numbers) bytes.append(reinterpret_cast<const char*>(&number), size);
}

}  // namespace

ZipReader::ZipReader(const std::string& path)
    : title_(path), owned_(std::make_unique<std::ifstream>(path, std::ios::binary)), stream_(owned_.get()) {
  if (!*stream_ || std::filesystem::is_directory(path)) refuse("there is no such file, or it cannot be opened");
  read_directory();
}

ZipReader::ZipReader(std::istream& stream) : title_("the stream"), stream_(&stream) { read_directory(); }
ZipReader::~ZipReader() = default;

void ZipReader::refuse(const std::string& reason) const {
  rushlight::refuse("Cannot load ", title_, ": ", reason, ".");
}

void ZipReader::read_at(uint64_t start, uint64_t size, char* out) {
  if (!stream_->seekg(start) || !stream_->read(out, size)) refuse("it ends too soon. Copy or download it again");
}

std::string ZipReader::bytes_at(uint64_t start, uint64_t size) {
  if (start > length_ || size > length_ - start) refuse("it ends too soon. Copy or download it again");
  std::string bytes(size, 0);
  return read_at(start, size, bytes.data()), bytes;
}

void ZipReader::read_directory() {
  stream_->clear();
  if (!stream_->seekg(0, std::ios::end))
    refuse("it cannot be read at any place. Read it into a std::stringstream first");
  length_ = stream_->tellg();
  const uint64_t tail_size = std::min<uint64_t>(length_, 1 << 17);
  const std::string tail = bytes_at(length_ - tail_size, tail_size);
  const size_t end = tail.rfind("PK\5\6");
  if (end == tail.npos)
    refuse(length_ ? "it is no complete zip archive, as torch.save and torch.jit.save write" : "it is empty");
  uint64_t size = number_at(tail, end + 12, 4), start = number_at(tail, end + 16, 4);
  if (end >= 20 && tail.compare(end - 20, 4, "PK\6\7") == 0) {
    const std::string wide = bytes_at(number_at(tail, end - 12, 8), 56);
    size = number_at(wide, 40, 8), start = number_at(wide, 48, 8);
  }
  const std::string directory = bytes_at(start, size);
  for (std::string_view rest = directory; rest.size() >= 46 && rest.starts_with("PK\1\2");) {
    const size_t name_size = number_at(rest, 28, 2), extra_size = number_at(rest, 30, 2);
    const size_t whole = 46 + name_size + extra_size + number_at(rest, 32, 2);
    if (whole > rest.size()) refuse("its directory is corrupt");
    Entry entry{number_at(rest, 42, 4), number_at(rest, 20, 4), number_at(rest, 24, 4),
                uint32_t(number_at(rest, 16, 4)), number_at(rest, 10, 2) != 0};
    const std::string_view name = rest.substr(46, name_size), extra = rest.substr(46 + name_size, extra_size);
    size_t place = 0;
    while (place < extra.size() && number_at(extra, place, 2) != 1) place += 4 + number_at(extra, place + 2, 2);
    place += 4;
    for (uint64_t* field : {&entry.size, &entry.stored_size, &entry.start}) {
      if (*field == kInZip64) *field = number_at(extra, place, 8), place += 8;
    }
    // No deflated byte stands for more than 1032.
    if (entry.stored_size > length_ ||
        (entry.is_deflated ? entry.size / 1032 > entry.stored_size : entry.size != entry.stored_size)) {
      refuse("its directory is corrupt");
    }
    entries_[std::string(name.substr(name.find('/') + 1))] = entry;
    rest.remove_prefix(whole);
  }
  if (has("byteorder") && read("byteorder") != "little") refuse("it was written on a big-endian machine");
}

std::vector<std::string> ZipReader::names() const {
  std::vector<std::string> all;
  for (const auto& each : entries_) all.push_back(each.first);
  return all;
}

const ZipReader::Entry& ZipReader::entry(const std::string& name) const {
  if (!has(name)) refuse("it has no record " + name);
  return entries_.at(name);
}

void ZipReader::read(const std::string& name, char* out) {
  const Entry& found = entry(name);
  const std::string header = bytes_at(found.start, 30);
  const uint64_t start = found.start + 30 + number_at(header, 26, 2) + number_at(header, 28, 2);
  bool is_whole = true;
  try {
    if (!found.is_deflated) read_at(start, found.size, out);
    if (found.is_deflated)
      is_whole = Inflater(bytes_at(start, found.stored_size), found.size).output.copy(out, found.size) == found.size;
  } catch (const std::out_of_range&) {
    is_whole = false;
  }
  // A checksum of zero was left out on purpose.
  if (!is_whole || (found.checksum && found.checksum != checksum_of({out, found.size}))) {
    refuse("its record " + name + " is corrupt. Copy or download it again");
  }
}

std::string ZipReader::read(const std::string& name) {
  std::string bytes(size_of(name), 0);
  return read(name, bytes.data()), bytes;
}

void write_zip(std::ostream& stream, const Records& records) {
  constexpr uint64_t kAlignment = 64, kVersion = 20, kDate = 33;
  uint64_t position = 0;
  for (const auto& [name, data] : records) position += data.size() + 2 * (name.size() + 2 * kAlignment);
  TORCH_CHECK(position < kInZip64 && records.size() < 0xffff,
              "save: the C++ API writes at most 4 GB and 65,534 tensors to a file. Save it in parts.");
  std::string directory;
  position = 0;
  for (const auto& [own_name, data] : records) {
    const std::string name = "archive/" + own_name;
    const uint64_t padding = -(position + 34 + name.size()) % kAlignment;
    std::string described, header = "PK\3\4";
    append(described, {{kVersion, 2},
                       {0, 6},
                       {kDate, 2},
                       {checksum_of(data), 4},
                       {data.size(), 4},
                       {data.size(), 4},
                       {name.size(), 2}});
    append(header += described, {{4 + padding, 2}});
    append((header += name) += "FB", {{padding, 2}});
    stream << header.append(padding, 0) << data;
    append(directory += "PK\1\2", {{kVersion, 2}});
    append(directory += described, {{0, 8}, {0, 4}, {position, 4}});
    directory += name, position += header.size() + data.size();
  }
  const uint64_t size = directory.size();
  append(directory += "PK\5\6", {{0, 4}, {records.size(), 2}, {records.size(), 2}, {size, 4}, {position, 4}, {0, 2}});
  TORCH_CHECK(stream << directory << std::flush, "save: the data could not be written. The disk may be full.");
}

void replace_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
  namespace files = std::filesystem;
  std::error_code error;
  const bool is_there = files::exists(path, error), is_special = is_there && !files::is_regular_file(path, error);
  const files::path target = is_there && !is_special ? files::canonical(path) : files::path(path);
  const files::path draft =
      is_special ? target : files::path(target).concat(".partial-" + std::to_string(std::random_device()()));
  try {
    std::ofstream file(draft, std::ios::binary);
    TORCH_CHECK(file, "save: cannot open ", path, " for writing. Its folder must exist, and be writable.");
    write(file), file.close();
    TORCH_CHECK(file, "save: ", path, " could not be written. The disk may be full.");
    if (is_there && !is_special) files::permissions(draft, files::status(target).permissions(), error);
    if (!is_special) files::rename(draft, target);
  } catch (...) {
    if (!is_special) files::remove(draft, error);
    throw;
  }
}

}  // namespace rushlight::api
