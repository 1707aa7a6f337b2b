package salvage

import "math"

// varint reads one of SQLite's numbers, and gives what follows it. That is nil if the number is cut short.
func varint(data []byte) (n int64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return n<<8 | int64(b), data[9:]
		}
		if n = n<<7 | int64(b&0x7f); b < 0x80 {
			return n, data[i+1:]
		}
	}
	return 0, nil
}

// decode gives a record's values. It fails unless they fill the record exactly.
func decode(record []byte) (values []any, ok bool) {
	headerSize, rest := varint(record)
	start := int64(len(record) - len(rest))
	if rest == nil || headerSize <= start || headerSize > int64(len(record)) {
		return nil, false
	}
	types, body := record[start:headerSize], record[headerSize:]
	for len(types) > 0 {
		var serial int64
		serial, types = varint(types)
		size := sizeOf(serial)
		if types == nil || size < 0 || size > int64(len(body)) {
			return nil, false
		}
		values, body = append(values, valueOf(serial, body[:size])), body[size:]
	}
	return values, len(body) == 0
}

// The serial types. Those between null and float are integers, and from firstBlob on they are blobs and texts by turns.
const serialNull, serialFloat, serialZero, serialOne, firstBlob = 0, 7, 8, 9, 12

// sizeOf is -1 for a type that there isn't.
func sizeOf(serial int64) int64 {
	switch {
	case serial >= firstBlob:
		return (serial - firstBlob) / 2
	case serial < 0 || serial > serialOne:
		return -1
	}
	return [...]int64{0, 1, 2, 3, 4, 6, 8, 8, 0, 0}[serial]
}

func valueOf(serial int64, data []byte) any {
	switch {
	case serial == serialNull:
		return nil
	case serial == serialZero || serial == serialOne:
		return serial - serialZero
	case serial >= firstBlob && serial%2 == 0:
		return data
	case serial >= firstBlob:
		return string(data)
	}
	n := int64(int8(data[0]))
	for _, b := range data[1:] {
		n = n<<8 | int64(b)
	}
	if serial == serialFloat {
		return math.Float64frombits(uint64(n))
	}
	return n
}
