package quantity

// currencies lists the spellings of each, parted by "|". A plural's "s" is implied.
var currencies = [...]struct{ code, before, after, hundredth string }{
	{"USD", "$|US$|US $|U.S.$", "dollar|us dollar|u.s. dollar|ドル|米ドル", "cent|us cent|セント"},
	{"AUD", "$|A$|AU$", "dollar|australian dollar|ドル|豪ドル", "cent|australian cent|セント"},
	{"CAD", "$|C$|CA$", "dollar|canadian dollar|ドル|カナダドル", "cent|canadian cent|セント"},
	{"HKD", "$|HK$", "dollar|hong kong dollar|ドル|香港ドル", "cent|セント"},
	{"SGD", "$|S$", "dollar|singapore dollar|ドル|シンガポールドル", "cent|セント"},
	{"NZD", "$|NZ$", "dollar|new zealand dollar|ドル", "cent|セント"},
	{"TWD", "$|NT$", "dollar|ドル|台湾ドル", ""},
	{"MXN", "$", "peso|ペソ", ""},
	{"BRL", "R$", "reais|レアル", ""},
	{"EUR", "€", "€|euro|ユーロ", "cent|euro cent|セント"},
	{"GBP", "£", "pound|pounds sterling|ポンド|英ポンド", "pence|ペンス"},
	{"JPY", "¥", "yen|japanese yen|円", ""},
	{"CNY", "¥|RMB", "yuan|renminbi|RMB|人民元|元", ""},
	{"KRW", "₩", "korean won|ウォン", ""},
	{"INR", "₹|Rs", "rupee|ルピー", ""},
	{"CHF", "", "franc|swiss franc|フラン|スイスフラン", ""},
	{"SEK", "", "kronor", ""},
	{"NOK", "", "kroner", ""},
	{"DKK", "", "kroner", ""},
}

// measures lists the units of measure in the same way.
var measures = [...]struct {
	kind      string
	size      float64
	spellings string
}{
	{"length", 1e-3, "mm|millimetre|millimeter|ミリメートル"},
	{"length", 1e-2, "cm|centimetre|centimeter|センチ"},
	{"length", 1, "m|metre|meter|メートル"},
	{"length", 1e3, "km|kilometre|kilometer|キロ|キロメートル"},
	{"length", 0.0254, "inch|inches|インチ"},
	{"length", 0.3048, "ft|foot|feet|フィート"},
	{"length", 0.9144, "yard|ヤード"},
	{"length", 1609.344, "mi|mile|マイル"},
	{"length", 1852, "nautical mile|海里"},

	{"area", 1, "m2|m²|m^2|㎡|square metre|square meter|平方メートル|平米"},
	{"area", 1e4, "ha|hectare|ヘクタール"},
	{"area", 1e6, "km2|km²|km^2|㎢|square kilometre|square kilometer|square km|平方キロ"},
	{"area", 0.09290304, "sq ft|square foot|square feet|平方フィート"},
	{"area", 4046.8564224, "acre|エーカー"},
	{"area", 2589988.110336, "sq mi|square mile|平方マイル"},

	{"volume", 1e-3, "ml|mL|millilitre|milliliter|ミリリットル"},
	{"volume", 1, "litre|liter|リットル"},
	{"volume", 1e3, "m3|m³|m^3|kl|kL|cubic metre|cubic meter|立方メートル|キロリットル"},
	{"volume", 3.785411784, "gallon|ガロン"},
	{"volume", 4.54609, "gallon|ガロン"},
	{"volume", 158.987294928, "barrel|バレル"},

	{"mass", 1e-9, "µg|μg|mcg|microgram"},
	{"mass", 1e-6, "mg|milligram|ミリグラム"},
	{"mass", 1e-3, "g|gram|グラム"},
	{"mass", 1, "kg|kilo|kilogram|キロ|キログラム"},
	{"mass", 1e3, "ton|tonne|metric ton|metric tonne|トン"},
	{"mass", 907.18474, "ton|short ton"},
	{"mass", 0.45359237, "lb|lbs|pound|ポンド"},
	{"mass", 0.028349523125, "oz|ounce|オンス"},

	{"energy", 1, "Wh|watt-hour"},
	{"energy", 1e3, "kWh|kilowatt-hour|kilowatt hour|キロワット時"},
	{"energy", 1e6, "MWh|megawatt-hour|megawatt hour|メガワット時"},
	{"energy", 1e9, "GWh|gigawatt-hour|gigawatt hour|ギガワット時"},
	{"energy", 1e12, "TWh|terawatt-hour|terawatt hour"},
	{"energy", 1e6 / 3600, "MJ|megajoule"},
	{"energy", 1e9 / 3600, "GJ|gigajoule"},
	{"energy", 1e12 / 3600, "TJ|terajoule"},
	{"power", 1, "watt|ワット"},
	{"power", 1e3, "kW|kilowatt|キロワット"},
	{"power", 1e6, "MW|megawatt|メガワット"},
	{"power", 1e9, "GW|gigawatt|ギガワット"},

	{"data", 1, "byte|バイト"},
	{"data", 1e3, "kB|KB|kilobyte|キロバイト"},
	{"data", 1e6, "MB|megabyte|メガバイト"},
	{"data", 1e9, "GB|gigabyte|ギガバイト"},
	{"data", 1e12, "TB|terabyte|テラバイト"},
	{"data", 1 << 10, "KiB|KB|kilobyte|キロバイト"},
	{"data", 1 << 20, "MiB|MB|megabyte|メガバイト"},
	{"data", 1 << 30, "GiB|GB|gigabyte|ギガバイト"},
	{"data", 1 << 40, "TiB|TB|terabyte|テラバイト"},
	{"data", 1e3 / 8, "kbit|kbps|kilobit|キロビット"},
	{"data", 1e6 / 8, "Mbit|Mbps|megabit|メガビット"},
	{"data", 1e9 / 8, "Gbit|Gbps|gigabit|ギガビット"},

	{"time", 1e-3, "ms|millisecond|ミリ秒"},
	{"time", 1, "second|秒"},
	{"time", 60, "minute|分間"},
	{"time", 3600, "hour|時間"},
	{"time", 86400, "day|日間"},
	{"time", 7 * 86400, "week|週間"},
	{"time", 365.25 * 86400 / 12, "month|か月|ヶ月|カ月|ヵ月|箇月"},
	{"time", 365.25 * 86400, "year|年間"},
	{"length", 1e3, "km/h|kph"},
	{"length", 1609.344, "mph"},

	{"celsius", 1, "°C|℃|degrees celsius"},
	{"fahrenheit", 1, "°F|℉|degrees fahrenheit"},
}
