#include "api/files/pickle.h"

#include <bit>

#include "ops/arguments.h"

namespace rushlight::api {
namespace {

// clang-format off
enum Opcode : uint8_t {
  kMark = '(', kStop = '.', kFloat64 = 'G', kInt32 = 'J', kUInt8 = 'K', kUInt16 = 'M', kNull = 'N', kPersistent = 'Q',
  kReduce = 'R', kString = 'X', kAppend = 'a', kBuild = 'b', kGlobal = 'c', kAppends = 'e', kGet = 'h', kLongGet = 'j',
  kPut = 'q', kLongPut = 'r', kSetItem = 's', kMarkedTuple = 't', kSetItems = 'u', kEmptyList = ']', kEmptyDict = '}',
  kEmptyTuple = ')', kProtocol = 0x80, kNewObject, kTuple1 = 0x85, kTuple2, kTuple3, kTrue, kFalse, kLongInt,
  kShortString = 0x8c, kStackGlobal = 0x93, kMemoize, kFrame,
};
// clang-format on

constexpr int kDeepest = 200;

class Unpickler {
 public:
  Unpickler(ZipReader& zip, const std::string& folder)
      : zip_(zip), folder_(folder), bytes_(zip.read(folder + ".pkl")) {}

  Value run() {
    for (uint8_t opcode; (opcode = number(1)) != kStop;) step(opcode);
    return pop();
  }

 private:
  [[noreturn]] void corrupt() const { zip_.refuse("its pickle is corrupt. Copy or download it again"); }

  std::string_view take(uint64_t size) {
    if (size > bytes_.size() - position_) corrupt();
    return std::string_view(bytes_).substr(std::exchange(position_, position_ + size), size);
  }

  uint64_t number(size_t size) {
    uint64_t value = 0;
    if (size > 8) zip_.refuse("it holds an integer of more than 64 bits");
    return take(size).copy(reinterpret_cast<char*>(&value), size), value;
  }

  int64_t signed_number(size_t size) {
    const uint64_t value = number(size);
    return size ? int64_t(value << (64 - 8 * size)) >> (64 - 8 * size) : 0;
  }

  std::string line() {
    const std::string found(take(bytes_.find('\n', position_) - position_));
    return take(1), found;
  }

  void push(Value value) { stack_.push_back(value); }
  Value top() const { return stack_.empty() ? (corrupt(), py::None) : stack_.back(); }
  Value pop() { return last(1).items()[0]; }

  Value last(size_t count) {
    if (count > stack_.size()) corrupt();
    const Value items = py::pack(std::span(std::as_const(stack_)).last(count));
    return stack_.resize(stack_.size() - count), items;
  }

  Value marked() {
    if (marks_.empty()) corrupt();
    const size_t mark = marks_.back();
    return marks_.pop_back(), last(stack_.size() - mark);
  }

  void append(Value items) {
    for (Value item : items.items()) py::on_append(top(), item);
  }

  // A pickle has each key once, so none is looked for.
  void set_items(Value target, List flat) {
    if (!(target.sort() & (kDict | kInstance)) || flat.size() % 2) corrupt();
    for (size_t k = 0; k < flat.size(); k += 2)
      as<Dict>(target).items.push_back(flat[k].get()), as<Dict>(target).values.push_back(flat[k + 1].get());
  }

  void set_items(Value flat) { set_items(top(), flat.items()); }

  // `("storage", class, key, device, count)` gives a storage and its dtype.
  Value storage(Value identity) {
    const std::string& type = py::at(identity, 1).text();
    const std::string name = folder_ + "/" + py::at(identity, 2).text();
    if (!storages_.contains(name)) storages_[name] = read_storage(zip_, name);
    for (int number : {0, 1, 2, 3, 4, 5, 6, 7, 11, 15}) {
      if (type == c10::str("torch.", at::ScalarType(number), "Storage"))
        return py::pack({storages_[name], &kind_numbered(number)});
    }
    zip_.refuse("it holds a " + type + ", whose dtype the C++ API lacks");
  }

  Value called(const std::string& name, Value arguments) {
    const auto at = [&](int place) { return py::at(arguments, place); };
    if (name == "collections.OrderedDict") return py::dict(py::pack({}));
    if (name.starts_with("torch.jit._pickle.") || name == "torch.device" || name == "torch.Size") return at(0);
    if (name.starts_with("__torch__.")) return arguments ? arguments : new_instance(name);
    const bool is_parameter = name == "torch._utils._rebuild_parameter";
    if (!is_parameter && name != "torch._utils._rebuild_tensor_v2") {
      zip_.refuse("it holds a " + name +
                  ", which only Python can make. Save tensors and plain containers, or trace the model");
    }
    const Value made =
        is_parameter ? at(0) : tensor_in(zip_, py::at(at(0), 0), py::at(at(0), 1).kind(), at(1), at(2), at(3));
    if (at(is_parameter ? 1 : 4) && made.kind().differentiable) made.tensor().node = new_leaf_node(made.tensor());
    return made;
  }

  void step(uint8_t opcode) {
    switch (opcode) {
        // clang-format off
      case kProtocol: return void(take(1));
      case kFrame: return void(take(8));
      case kMark: return marks_.push_back(stack_.size());
      case kNull: return push(py::None);
      case kTrue: case kFalse: return push(opcode == kTrue);
      case kUInt8: case kUInt16: return push(int64_t(number(opcode == kUInt8 ? 1 : 2)));
      case kInt32: return push(signed_number(4));
      case kLongInt: return push(signed_number(number(1)));
      case kFloat64: return push(std::bit_cast<double>(__builtin_bswap64(number(8))));
      case kString: case kShortString: return push(py::text(take(number(opcode == kString ? 4 : 1))));
      case kEmptyTuple: return push(last(0));
      case kTuple1: case kTuple2: case kTuple3: return push(last(opcode - kTuple1 + 1));
      case kMarkedTuple: return push(marked());
      case kEmptyList: return push(last(0)), void(as<Tuple>(top()).is_list = true);
      case kEmptyDict: return push(py::dict(last(0)));
      case kAppend: return append(last(1));
      case kAppends: return append(marked());
      case kSetItem: return set_items(last(2));
      case kSetItems: return set_items(marked());
      case kPut: case kLongPut: return void(memo_[number(opcode == kPut ? 1 : 4)] = top());
      case kMemoize: return void(memo_.emplace(memo_.size(), top()));
      case kPersistent: return push(storage(pop()));
      case kStackGlobal: return push(py::on_join(".", last(2)));
        // clang-format on
      case kGet:
      case kLongGet: {
        const auto found = memo_.find(number(opcode == kGet ? 1 : 4));
        return found == memo_.end() ? corrupt() : push(found->second);
      }
      case kGlobal: {
        const std::string module = line();
        return push(py::text(module + "." + line()));
      }
      case kReduce:
      case kNewObject: {
        const Value arguments = pop();
        return push(called(pop().text(), arguments));
      }
      case kBuild: {
        // A state dict's state is its `_metadata`, which is of no use here.
        const Value state = pop();
        if (top().sort() != kInstance) return;
        if (state.sort() != kDict)
          zip_.refuse("the class " + as<Instance>(top()).class_name +
                      " has a __setstate__, which the C++ API does not run");
        return set_items(top(), py::each(py::chain(py::each(py::on_items(state)))));
      }
      default:
        zip_.refuse("its pickle has the opcode " + std::to_string(opcode) +
                    ", which tensors and plain containers do not need");
    }
  }

  ZipReader& zip_;
  const std::string folder_, bytes_;
  size_t position_ = 0;
  std::vector<Value> stack_;
  std::vector<size_t> marks_;
  std::map<uint64_t, Value> memo_;
  std::map<std::string, Value> storages_;
};

class Pickler {
 public:
  explicit Pickler(Value value) { emit(kProtocol, 2, 1), write(value, 0), emit(kStop); }

  std::string bytes;
  std::vector<std::pair<Storage*, Kind*>> storages;

 private:
  void emit(uint8_t opcode, uint64_t number = 0, int size = 0) {
    (bytes += char(opcode)).append(reinterpret_cast<const char*>(&number), size);
  }

  void global(const std::string& path) {
    const size_t dot = path.rfind('.');
    emit(kGlobal), bytes += path.substr(0, dot) + "\n" + path.substr(dot + 1) + "\n";
  }

  void write_all(List items, uint8_t ending, int depth) {
    emit(kMark);
    for (Value item : items) write(item, depth + 1);
    emit(ending);
  }

  void write_tensor(Value value) {
    const Array& array = *value.tensor().array;
    const std::pair own(array.storage.get(), array.kind);
    const int64_t key = std::ranges::find(storages, own) - storages.begin(), item = array.kind->item_size;
    if (key == int64_t(storages.size())) storages.push_back(own), Value(array.storage);
    global("torch._utils._rebuild_tensor_v2"), emit(kMark), emit(kMark);
    write("storage", 0), global(c10::str("torch.", type_of(*array.kind), "Storage"));
    for (Value each : {py::str(key), Value("cpu"), Value(array.storage->size / item)}) write(each, 0);
    emit(kMarkedTuple), emit(kPersistent);
    for (Value each :
         {Value(array.offset / item), py::get_shape(value), py::on_stride({value}), py::get_requires_grad(value)})
      write(each, 0);
    global("collections.OrderedDict"), emit(kEmptyTuple), emit(kReduce), emit(kMarkedTuple), emit(kReduce);
  }

  void write(Value value, int depth) {
    if (depth > kDeepest) fail("save: a value holds itself, or is nested more than ", kDeepest, " deep.");
    switch (value.sort()) {
        // clang-format off
      case kNone: return emit(kNull);
      case kBool: return emit(value ? kTrue : kFalse);
      case kInt: return emit(kLongInt, 8, 1), void(bytes.append(reinterpret_cast<const char*>(&as<Boxed>(value).number.whole), 8));
      case kFloat: return emit(kFloat64, __builtin_bswap64(std::bit_cast<uint64_t>(value.real())), 8);
      case kText: return emit(kString, value.text().size(), 4), void(bytes += value.text());
      case kTuple: return as<Tuple>(value).is_list ? emit(kEmptyList), write_all(value.items(), kAppends, depth) : write_all(value.items(), kMarkedTuple, depth);
      case kDict: return emit(kEmptyDict), write_all(py::each(py::chain(py::each(py::on_items(value)))), kSetItems, depth);
        // clang-format on
      case kTensor:
      case kInstance: {
        // Tied weights stay one tensor.
        if (const auto found = places_.find(value.get()); found != places_.end())
          return emit(kLongGet, found->second, 4);
        if (value.sort() == kTensor) {
          write_tensor(value);
        } else {
          global(as<Instance>(value).class_name), emit(kEmptyTuple), emit(kNewObject);
          write(py::dict(py::on_items(value)), depth + 1), emit(kBuild);
        }
        return emit(kLongPut, places_.emplace(value.get(), places_.size()).first->second, 4);
      }
      default:
        fail("save: a ", class_of(value.get()).name, " cannot be saved.");
    }
  }

  std::map<Object*, uint64_t> places_;
};

}  // namespace

Value unpickle(ZipReader& zip, const std::string& folder) { return Unpickler(zip, folder).run(); }

Value new_instance(std::string class_name) {
  const Ref<Instance> made = make<Instance>(instance_class);
  return made->class_name = std::move(class_name), made;
}

Value read_storage(ZipReader& zip, const std::string& name) {
  const Ref<Array> bytes = new_array(kind_on_cpu(DType::kUInt8), sizes({int64_t(zip.size_of(name))}));
  return zip.read(name, bytes->data()), new_tensor(bytes, false);
}

Value tensor_in(const ZipReader& zip, Value storage, Kind& kind, Value offset, Value sizes, Value strides) {
  const IntsOf shape(sizes.get());
  const Ref<Storage> block = storage.tensor().array->storage;
  if (offset.whole() < 0 || offset.whole() > block->size) zip.refuse("a tensor starts outside its storage");
  const StridesAt steps(List{strides}.args(), 0, shape.size(), kind);
  const Ref<Array> array = array_over(block, kind, offset.whole() * kind.item_size, shape, steps.in_bytes());
  if (!array->fits()) zip.refuse("a tensor reaches past its storage");
  // Tensors over one storage notice each other's writes.
  const Ref<Tensor> made = new_tensor(array, false);
  return made->version = &storage.tensor().own_version(), made;
}

void ArchiveDraft::add(std::string name, std::string text) {
  records_.emplace_back(std::move(name), texts_.emplace_back(std::move(text)));
}

void ArchiveDraft::add_pickle(const std::string& folder, Value value) {
  Pickler pickler(value);
  add(folder + ".pkl", std::move(pickler.bytes));
  for (size_t key = 0; key < pickler.storages.size(); ++key) {
    const auto [storage, kind] = pickler.storages[key];
    records_.emplace_back(folder + "/" + std::to_string(key),
                          std::string_view(storage->data, storage->size / kind->item_size * kind->item_size));
  }
}

void ArchiveDraft::write(std::ostream& stream, int version) {
  add("byteorder", "little"), add("version", std::to_string(version) + "\n");
  write_zip(stream, records_);
}

std::string quoted_text(const std::string& text) {
  std::string made = "\"";
  for (uint8_t byte : text) {
    const bool is_plain = byte >= ' ' && byte < 127 && byte != '"' && byte != '\\';
    made += is_plain ? std::string(1, byte)
                     : std::string{'\\', char('0' + byte / 64), char('0' + byte / 8 % 8), char('0' + byte % 8)};
  }
  return made + "\"";
}

}  // namespace rushlight::api
