-- Drives an obby from the tags and attributes of its parts.
--
-- It runs on each player's device, so each player has a world of their own, as in the simulator:
-- their own clock, buttons, doors, crates and fading parts.

local CollectionService = game:GetService("CollectionService")
local Players = game:GetService("Players")
local RunService = game:GetService("RunService")
local StarterGui = game:GetService("StarterGui")
local StarterPlayer = game:GetService("StarterPlayer")

if not game:IsLoaded() then
	game.Loaded:Wait()
end

local UP = Vector3.new(0, 1, 0)
local STILL = Vector3.new(0, 0, 0)
local BODY_SIZE = workspace:GetAttribute("ObbyBodySize") or Vector3.new(2, 5.2, 2)
local HEADING = workspace:GetAttribute("ObbyHeading") or 0
local CLIMB_SPEED = workspace:GetAttribute("ObbyClimbSpeed") or 12
local SKIN = 0.1 -- Anything within this many studs is touching.
local HELD_SECONDS = 0.05 -- A held button outlasts the frame of its last touch by this much.
local WARP_SPEED = 240 -- A part that seems faster than this has jumped back to its start.
local CRATE_RESCUE_HEIGHT = workspace.FallenPartsDestroyHeight + 25

-- Reading the level -------------------------------------------------------------------------------

local function attribute(part, name, default)
	local value = part:GetAttribute(name)
	if value == nil then
		return default
	end
	return value
end

-- A list is numbered attributes: DoorWhen1, DoorWhen2 and so on.
local function list(part, prefix)
	local items = {}
	while part:GetAttribute(prefix .. (#items + 1)) do
		table.insert(items, part:GetAttribute(prefix .. (#items + 1)))
	end
	return items
end

local function readMotions(part)
	local motions = {}
	while part:GetAttribute("Motion" .. (#motions + 1) .. "Kind") do
		local prefix = "Motion" .. (#motions + 1)
		local spins = part:GetAttribute(prefix .. "Kind") == "spin"
		table.insert(motions, {
			spins = spins,
			by = attribute(part, prefix .. "By", STILL),
			axis = attribute(part, prefix .. "Axis", UP).Unit,
			pivot = part.CFrame.Position + attribute(part, prefix .. "Pivot", STILL),
			angle = math.rad(attribute(part, prefix .. "Angle", 360)),
			duration = attribute(part, prefix .. "Duration", 4),
			phase = attribute(part, prefix .. "Phase", 0),
			repeats = attribute(part, prefix .. "Repeat", spins and "loop" or "back_and_forth"),
			smooth = part:GetAttribute(prefix .. "Easing") == "smooth",
			buttons = list(part, prefix .. "When"),
		})
	end
	return motions
end

local TAGS = {
	"Part", "Spawn", "Goal", "Kill", "Checkpoint", "Motion", "Conveyor", "Bounce", "SpeedPad",
	"JumpPad", "Ice", "Fade", "Blink", "Teleport", "Button", "Door", "Pushable", "Truss",
}

-- A piece is a part, with its tags as the keys of `is`, and with what it was like at the start.
local pieceOf, pieceNamed, tagged = {}, {}, {}
for _, tag in ipairs(TAGS) do
	tagged[tag] = {}
	for _, part in ipairs(CollectionService:GetTagged("Obby" .. tag)) do
		local piece = pieceOf[part] or {
			part = part,
			is = {},
			rest = part.CFrame,
			solid = part.CanCollide,
			transparency = part.Transparency,
			present = true,
		}
		piece.is[tag] = true
		pieceOf[part], pieceNamed[part.Name] = piece, piece
		table.insert(tagged[tag], piece)
	end
end

for _, piece in ipairs(tagged.Motion) do
	piece.motions = readMotions(piece.part)
end
for _, piece in ipairs(tagged.Door) do
	piece.doorButtons = list(piece.part, "DoorWhen")
end
for _, piece in ipairs(tagged.Ice) do
	piece.part.CustomPhysicalProperties = PhysicalProperties.new(0.7, 0, 0, 100, 100)
end
-- Only a part that this device has made is simulated by this device.
for _, piece in ipairs(tagged.Pushable) do
	local crate = piece.part:Clone()
	crate.Anchored = false
	crate.CustomPhysicalProperties = PhysicalProperties.new(0.1, 0.3, 0, 1, 100)
	crate.Parent = piece.part.Parent
	piece.part:Destroy()
	piece.part, pieceOf[crate] = crate, piece
end

-- The world ---------------------------------------------------------------------------------------

local world

local function putBack(crate)
	crate.part.CFrame = crate.rest
	crate.part.AssemblyLinearVelocity = STILL
end

local function restart()
	world = { time = 0, stage = 0, clocks = {}, pressedUntil = {}, backAt = {} }
	for _, crate in ipairs(tagged.Pushable) do
		putBack(crate)
	end
end

local function allPressed(buttons)
	for _, name in ipairs(buttons) do
		if (world.pressedUntil[name] or -1) < world.time then
			return false
		end
	end
	return true
end

local function press(button)
	local mode = attribute(button.part, "ButtonMode", "latched")
	local seconds = mode == "held" and HELD_SECONDS or attribute(button.part, "ButtonDuration", 5)
	world.pressedUntil[button.part.Name] = mode == "latched" and math.huge or world.time + seconds
end

-- A motion's clock runs while its buttons are pressed. That of a one-way trip otherwise runs back.
local function advanceClock(motion, dt)
	local clock = world.clocks[motion] or 0
	if allPressed(motion.buttons) then
		clock = clock + dt
	elseif motion.repeats == "once" then
		clock = math.max(clock - dt, 0)
	end
	if motion.repeats == "once" then
		clock = math.min(clock, motion.duration * (1 - motion.phase))
	end
	world.clocks[motion] = clock
end

local function progress(motion)
	local cycles = world.clocks[motion] / motion.duration + motion.phase
	local done = motion.repeats == "once" and math.min(cycles, 1) or cycles % 1
	if motion.repeats == "back_and_forth" then
		done = 1 - math.abs(1 - 2 * done)
	end
	return motion.smooth and (1 - math.cos(math.pi * done)) / 2 or done
end

local function poseOf(piece)
	local pose = piece.rest
	for _, motion in ipairs(piece.motions) do
		if motion.spins then
			local turn = CFrame.fromAxisAngle(motion.axis, motion.angle * progress(motion))
			pose = turn * (pose - motion.pivot) + motion.pivot
		else
			pose = pose + motion.by * progress(motion)
		end
	end
	return pose
end

local function beltVelocity(piece)
	local velocity = piece.is.Conveyor and attribute(piece.part, "ConveyorVelocity", STILL)
	return velocity and piece.part.CFrame:VectorToWorldSpace(velocity) or STILL
end

-- Roblox carries whatever stands on an anchored part at the velocity that the part claims to have.
local function move(piece, dt)
	for _, motion in ipairs(piece.motions) do
		advanceClock(motion, dt)
	end
	local before, pose = piece.part.CFrame, poseOf(piece)
	local velocity = (pose.Position - before.Position) / dt
	local axis, angle = (pose * before:Inverse()):ToAxisAngle()
	local warped = velocity.Magnitude > WARP_SPEED or math.abs(angle) > math.pi / 2
	piece.part.CFrame = pose
	piece.part.AssemblyLinearVelocity = (warped and STILL or velocity) + beltVelocity(piece)
	piece.part.AssemblyAngularVelocity = warped and STILL or axis * (angle / dt)
end

local function isPresent(piece)
	local part = piece.part
	if piece.is.Blink then
		local period = attribute(part, "BlinkPeriod", 4)
		local cycles = world.time / period + attribute(part, "BlinkPhase", 0)
		if cycles % 1 >= attribute(part, "BlinkShare", 0.5) then
			return false
		end
	end
	local backIn = (world.backAt[piece] or 0) - world.time
	if backIn > 0 and backIn <= attribute(part, "FadeGone", 3) then
		return false
	end
	return not (piece.is.Door and #piece.doorButtons > 0 and allPressed(piece.doorButtons))
end

local function show(piece)
	piece.present = isPresent(piece)
	piece.part.CanCollide = piece.present and piece.solid
	piece.part.Transparency = piece.present and piece.transparency or 1
end

local probe = Instance.new("Part")
probe.Anchored, probe.Transparency = true, 1
probe.CanCollide, probe.CanTouch, probe.CanQuery = false, false, false
probe.Parent = workspace

-- The pieces that reach into a box.
local function piecesIn(pose, size)
	probe.CFrame, probe.Size = pose, size + Vector3.new(SKIN, SKIN, SKIN) * 2
	local pieces = {}
	for _, part in ipairs(workspace:GetPartsInPart(probe)) do
		if pieceOf[part] and pieceOf[part].present then
			table.insert(pieces, pieceOf[part])
		end
	end
	return pieces
end

-- A crate never tips over, comes back if it falls, and presses buttons.
local function tendCrate(crate)
	local part = crate.part
	part.CFrame = crate.rest.Rotation + part.CFrame.Position
	part.AssemblyAngularVelocity = STILL
	if part.CFrame.Position.Y < CRATE_RESCUE_HEIGHT then
		putBack(crate)
	end
	for _, piece in ipairs(piecesIn(part.CFrame, part.Size)) do
		if piece.is.Button then
			press(piece)
		end
	end
end

local function stepWorld(dt)
	world.time = world.time + dt
	for _, piece in ipairs(tagged.Conveyor) do
		piece.part.AssemblyLinearVelocity = beltVelocity(piece)
	end
	for _, piece in ipairs(tagged.Motion) do
		move(piece, dt)
	end
	for _, tag in ipairs({ "Blink", "Fade", "Door" }) do
		for _, piece in ipairs(tagged[tag]) do
			show(piece)
		end
	end
	for _, crate in ipairs(tagged.Pushable) do
		tendCrate(crate)
	end
end

-- The character -----------------------------------------------------------------------------------

local body -- The present character, with what has happened to it since it spawned.

local function rootHeight()
	local legs = body.humanoid.RigType == Enum.HumanoidRigType.R6 and 2 or 0
	return body.root.Size.Y / 2 + body.humanoid.HipHeight + legs
end

-- Stands the character on top of a solid part, or at the bottom of a passable one.
local function placeOn(piece, facing)
	local pose, size = piece.part.CFrame, piece.part.Size
	local up = pose:VectorToObjectSpace(UP)
	local height = math.abs(up.X) * size.X + math.abs(up.Y) * size.Y + math.abs(up.Z) * size.Z
	local feet = pose.Position + UP * (piece.solid and height or -height) / 2
	body.root.CFrame = facing + feet + UP * rootHeight()
	body.root.AssemblyLinearVelocity = STILL
	body.arrival = piece
end

local function setUpwardSpeed(speed)
	local velocity = body.root.AssemblyLinearVelocity
	body.root.AssemblyLinearVelocity = velocity + UP * math.max(speed - velocity.Y, 0)
end

local function bounce(piece)
	setUpwardSpeed(math.sqrt(2 * workspace.Gravity * attribute(piece.part, "BounceHeight", 20)))
end

local function finish()
	world.finished = true
	Players.LocalPlayer:SetAttribute("ObbyFinishedIn", world.time)
	local message = { Title = "Finished!", Text = string.format("%.2f seconds", world.time) }
	pcall(StarterGui.SetCore, StarterGui, "SendNotification", message)
end

local function markProgress(piece)
	local stage = attribute(piece.part, "CheckpointStage", world.stage + 1)
	if piece.is.Checkpoint and stage > world.stage then
		world.stage = stage
		if attribute(piece.part, "CheckpointRespawn", false) then
			world.respawn = piece
		end
	end
	if piece.is.Goal and not world.finished then
		finish()
	end
	if piece.is.Kill then
		body.humanoid.Health = 0
	end
end

-- Roblox climbs its own trusses, which come in few sizes. This climbs the rest.
local function climb(truss)
	local facing = body.root.CFrame + body.humanoid.MoveDirection * (BODY_SIZE.X / 2 + 2 * SKIN)
	local shin = facing.Position + UP * (0.5 - rootHeight())
	for _, piece in ipairs(piecesIn(CFrame.new(shin), Vector3.new(SKIN, SKIN, SKIN))) do
		if piece == truss then
			setUpwardSpeed(CLIMB_SPEED)
		end
	end
end

local function touch(piece)
	local part, is = piece.part, piece.is
	markProgress(piece)
	if is.Button then
		press(piece)
	end
	if is.SpeedPad then
		body.humanoid.WalkSpeed = attribute(part, "SpeedPadSpeed", 32)
		body.fastUntil = world.time + attribute(part, "SpeedPadDuration", 3)
	end
	if is.JumpPad then
		body.humanoid.JumpHeight = attribute(part, "JumpPadHeight", 15)
		body.springyUntil = world.time + attribute(part, "JumpPadDuration", 3)
	end
	if is.Fade and (world.backAt[piece] or 0) <= world.time then
		local goesAt = world.time + attribute(part, "FadeDelay", 1)
		world.backAt[piece] = goesAt + attribute(part, "FadeGone", 3)
	end
	if is.Bounce and not piece.solid then
		bounce(piece)
	end
	if is.Truss and not part:IsA("TrussPart") then
		climb(piece)
	end
end

-- Ice has no friction, so the only grip is this.
local function skate(ice, dt)
	local velocity = body.root.AssemblyLinearVelocity
	local walk = body.humanoid.MoveDirection * body.humanoid.WalkSpeed
	local change = (walk + ice.part.AssemblyLinearVelocity - velocity) * Vector3.new(1, 0, 1)
	local most = attribute(ice.part, "IceGrip", 20) * dt
	if change.Magnitude > most then
		change = change.Unit * most
	end
	body.root.AssemblyLinearVelocity = velocity + change
end

local function standOn(pieces, dt)
	local ice
	for _, piece in ipairs(pieces) do
		if piece.is.Bounce then
			bounce(piece)
		end
		ice = piece.is.Ice and piece.solid and piece or ice
	end
	if ice then
		skate(ice, dt)
	end
end

-- A teleporter that the character arrived on does nothing until it has been left.
local function teleport(touched)
	local arrival, destination = body.arrival, nil
	body.arrival = nil
	for _, piece in ipairs(touched) do
		if piece == arrival then
			body.arrival = arrival
		elseif piece.is.Teleport then
			destination = pieceNamed[attribute(piece.part, "TeleportTo", "")]
		end
	end
	if destination then
		placeOn(destination, body.root.CFrame.Rotation)
	end
end

local function endBoosts()
	if world.time > (body.fastUntil or math.huge) then
		body.humanoid.WalkSpeed, body.fastUntil = StarterPlayer.CharacterWalkSpeed, nil
	end
	if world.time > (body.springyUntil or math.huge) then
		body.humanoid.JumpHeight, body.springyUntil = StarterPlayer.CharacterJumpHeight, nil
	end
end

local function stepBody(dt)
	endBoosts()
	local feet = body.root.CFrame.Position - UP * rootHeight()
	local touched = piecesIn(CFrame.new(feet + UP * BODY_SIZE.Y / 2), BODY_SIZE)
	for _, piece in ipairs(touched) do
		touch(piece)
	end
	standOn(piecesIn(CFrame.new(feet), BODY_SIZE * Vector3.new(0.8, 0.01, 0.8)), dt)
	teleport(touched)
end

-- A new character goes on from the last checkpoint that respawns. With none, all starts again.
local function adopt(character)
	local humanoid = character:FindFirstChildOfClass("Humanoid")
	local root = character:FindFirstChild("HumanoidRootPart")
	if not (humanoid and root and character.Parent) then
		return
	end
	body = { character = character, humanoid = humanoid, root = root }
	if world.finished or not world.respawn then
		restart()
	end
	body.startsOn = world.respawn or tagged.Spawn[1]
end

restart()
RunService.PreSimulation:Connect(function(dt)
	local character = Players.LocalPlayer.Character
	if character and not (body and body.character == character) then
		adopt(character)
	end
	if dt <= 0 then
		return
	end
	stepWorld(dt)
	if body and body.startsOn then
		placeOn(body.startsOn, CFrame.fromAxisAngle(UP, math.rad(HEADING)))
		body.startsOn = nil
	end
	if body and body.humanoid.Health > 0 then
		stepBody(dt)
	end
end)
