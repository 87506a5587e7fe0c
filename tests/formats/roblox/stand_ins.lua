-- Stand-ins for the objects of Roblox that the exported script uses, from their documentation.
-- Reading or setting a member that is not listed here is an error. There is no physics.

local function strict(what, members)
	return function(self, key)
		local member = members[key]
		if member == nil then
			error(what .. " has no member " .. tostring(key), 2)
		end
		if type(member) == "table" then
			return member.get(self)
		end
		return member
	end
end

local Vector, Frame = {}, {}

local function vector(x, y, z)
	return setmetatable({ X = x + 0, Y = y + 0, Z = z + 0 }, Vector)
end

local function dot(a, b)
	return a.X * b.X + a.Y * b.Y + a.Z * b.Z
end

local function cross(a, b)
	return vector(a.Y * b.Z - a.Z * b.Y, a.Z * b.X - a.X * b.Z, a.X * b.Y - a.Y * b.X)
end

function Vector.__add(a, b) return vector(a.X + b.X, a.Y + b.Y, a.Z + b.Z) end
function Vector.__sub(a, b) return a + b * -1 end
function Vector.__div(a, number) return a * (1 / number) end
function Vector.__mul(a, b)
	if type(b) == "number" then
		return vector(a.X * b, a.Y * b, a.Z * b)
	end
	return vector(a.X * b.X, a.Y * b.Y, a.Z * b.Z)
end
Vector.__index = strict("Vector3", {
	Magnitude = { get = function(a) return math.sqrt(dot(a, a)) end },
	Unit = { get = function(a) return a / a.Magnitude end },
})

local ZERO, AXES = vector(0, 0, 0), { vector(1, 0, 0), vector(0, 1, 0), vector(0, 0, 1) }

-- A frame is a position, and where it sends each of the three axes.
local function frame(position, x, y, z)
	return setmetatable({ Position = position, axes = { x, y, z } }, Frame)
end

local function toWorld(f, v)
	return f.axes[1] * v.X + f.axes[2] * v.Y + f.axes[3] * v.Z
end

local function toObject(f, v)
	return vector(dot(f.axes[1], v), dot(f.axes[2], v), dot(f.axes[3], v))
end

local function mapped(position, axes, change)
	return frame(position, change(axes[1]), change(axes[2]), change(axes[3]))
end

function Frame.__add(f, v) return frame(f.Position + v, f.axes[1], f.axes[2], f.axes[3]) end
function Frame.__sub(f, v) return f + v * -1 end
function Frame.__mul(a, b)
	return mapped(a.Position + toWorld(a, b.Position), b.axes, function(v) return toWorld(a, v) end)
end
Frame.__index = strict("CFrame", {
	Rotation = { get = function(f) return f - f.Position end },
	VectorToWorldSpace = toWorld,
	VectorToObjectSpace = toObject,
	Inverse = function(f)
		return mapped(toObject(f, f.Position) * -1, AXES, function(v) return toObject(f, v) end)
	end,
	ToAxisAngle = function(f)
		local x, y, z = f.axes[1], f.axes[2], f.axes[3]
		local sine = vector(y.Z - z.Y, z.X - x.Z, x.Y - y.X) / 2
		local angle = math.atan2(sine.Magnitude, (x.X + y.Y + z.Z - 1) / 2)
		return sine.Magnitude > 0 and sine.Unit or AXES[1], angle
	end,
})

local Vector3 = { new = vector }
local CFrame = {
	new = function(position) return frame(position + ZERO, AXES[1], AXES[2], AXES[3]) end,
	fromAxisAngle = function(axis, angle)
		return mapped(ZERO, AXES, function(v)
			local along = axis * dot(axis, v)
			return along + (v - along) * math.cos(angle) + cross(axis, v) * math.sin(angle)
		end)
	end,
}

local objects = {}
local Object = {}

local function object(className, members, attributes, tags)
	members.ClassName, members.Parent = className, members.Parent or false
	local made = setmetatable({ members = members, attributes = attributes or {} }, Object)
	rawset(made, "tags", tags or {})
	table.insert(objects, made)
	return made
end

local function copy(source)
	local result = {}
	for key, value in pairs(source) do
		result[key] = value
	end
	return result
end

local methods = strict("an object", {
	GetAttribute = function(self, name) return self.attributes[name] end,
	SetAttribute = function(self, name, value) self.attributes[name] = value end,
	IsA = function(self, className) return self.ClassName == className end,
	Destroy = function(self) self.Parent = false end,
	Clone = function(self)
		local clone = object(self.ClassName, copy(self.members), copy(self.attributes), self.tags)
		clone.Parent = false
		return clone
	end,
})

function Object.__index(self, key)
	if self.members[key] ~= nil then
		return self.members[key]
	end
	return methods(self, key)
end

function Object.__newindex(self, key, value)
	local old = self.members[key]
	assert(old ~= nil, self.ClassName .. " has no property " .. key)
	assert(not old or not value or type(old) == type(value), key .. " has another type")
	assert(not (old and value) or getmetatable(old) == getmetatable(value), key .. " has another type")
	self.members[key] = value
end

local function part(className, given, attributes, tags)
	local members = {
		Name = className, CFrame = CFrame.new(ZERO), Size = vector(4, 1, 2), Transparency = 0,
		Anchored = false, CanCollide = true, CanTouch = true, CanQuery = true,
		AssemblyLinearVelocity = ZERO, AssemblyAngularVelocity = ZERO, CustomPhysicalProperties = false,
	}
	for key, value in pairs(given) do
		members[key] = value
	end
	return object(className, members, attributes, tags)
end

-- Every shape counts as its box, and only the boxes' faces are tried as planes between them.
local function overlap(a, b)
	local function reach(box, axis)
		local own = toObject(box.CFrame, axis) * box.Size
		return (math.abs(own.X) + math.abs(own.Y) + math.abs(own.Z)) / 2
	end
	local apart = a.CFrame.Position - b.CFrame.Position
	for _, box in ipairs({ a, b }) do
		for _, axis in ipairs(box.CFrame.axes) do
			if math.abs(dot(apart, axis)) >= reach(a, axis) + reach(b, axis) then
				return false
			end
		end
	end
	return true
end

local function filter(test)
	local found = {}
	for _, each in ipairs(objects) do
		if each.Parent and test(each) then
			table.insert(found, 1, each) -- Roblox promises no order.
		end
	end
	return found
end

local workspace = object("Workspace", {
	Gravity = 196.2,
	FallenPartsDestroyHeight = -500,
	GetPartsInPart = function(_, probe)
		return filter(function(each)
			return each.members.CanQuery and each ~= probe and overlap(each, probe)
		end)
	end,
})

local listeners, notifications = {}, {}
local player = object("Player", { Character = false })
local services = {
	Players = object("Players", { LocalPlayer = player }),
	StarterPlayer = object("StarterPlayer", { CharacterWalkSpeed = 16, CharacterJumpHeight = 7.2 }),
	RunService = object("RunService", {
		PreSimulation = { Connect = function(_, listener) table.insert(listeners, listener) end },
	}),
	CollectionService = object("CollectionService", {
		GetTagged = function(_, tag) return filter(function(each) return each.tags[tag] end) end,
	}),
	StarterGui = object("StarterGui", {
		SetCore = function(_, _, message) table.insert(notifications, message.Text) end,
	}),
}
local game = object("DataModel", {
	IsLoaded = function() return true end,
	GetService = function(_, name) return (assert(services[name], name)) end,
})
local Instance = { new = function(className) return part(className, {}) end }
local PhysicalProperties = { new = function(_, friction) return { Friction = friction } end }
local Enum = { HumanoidRigType = { R6 = "R6", R15 = "R15" } }

-- What the tests drive. A character's root is 3 studs above its feet, in either rig.
local harness = { player = player, notifications = notifications, vector = vector }

function harness.find(name)
	return filter(function(each) return each.members.Name == name end)[1]
end

function harness.respawn(rig)
	local root = part("Part", { Size = vector(2, 2, 1), CFrame = CFrame.new(vector(0, 999, 0)) })
	local humanoid = object("Humanoid", {
		Health = 100, RigType = rig, HipHeight = rig == "R6" and 0 or 2, MoveDirection = ZERO,
		WalkSpeed = services.StarterPlayer.CharacterWalkSpeed,
		JumpHeight = services.StarterPlayer.CharacterJumpHeight,
	})
	harness.root, harness.humanoid = root, humanoid
	player.Character = object("Model", {
		Parent = workspace,
		FindFirstChild = function(_, name) return name == "HumanoidRootPart" and root or nil end,
		FindFirstChildOfClass = function(_, name) return name == "Humanoid" and humanoid or nil end,
	})
end

function harness.put(thing, x, y, z)
	thing.CFrame = thing.CFrame.Rotation + vector(x, y, z)
end

function harness.step(frames, dt)
	for _ = 1, frames do
		for _, listener in ipairs(listeners) do
			listener(dt)
		end
	end
end

-- The position, the axes and whether it is visible, of each of some parts, as JSON.
function harness.poses(parts)
	local rows = {}
	for _, each in ipairs(parts) do
		local numbers = { each.Transparency < 1 and 1 or 0 }
		for _, v in ipairs({ each.CFrame.Position, unpack(each.CFrame.axes) }) do
			table.insert(numbers, string.format("%.9g,%.9g,%.9g", v.X, v.Y, v.Z))
		end
		table.insert(rows, "[" .. table.concat(numbers, ",") .. "]")
	end
	return "[" .. table.concat(rows, ",") .. "]"
end
